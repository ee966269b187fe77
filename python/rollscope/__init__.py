"""Records reinforcement-learning runs for the Rollscope editor extension, and reads them back."""

from ._adapters import attach
from ._reading import Run, Step, open_run
from ._recorder import Recorder
from ._rollouts import MicroBatch, Rollouts

__all__ = ["MicroBatch", "Recorder", "Rollouts", "Run", "Step", "attach", "open_run"]
