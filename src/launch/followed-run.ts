// The folder of a run whose command is going. The user may rename, move or delete it, and the job
// must go on, and stay stoppable.
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../platform/cache-folder';
import { errorCode } from '../platform/errors';
import { samePath } from '../platform/files';
import { beginLaunch, launchFolder, type Launch } from '../store/launch-record';
import { LAUNCH_FILE } from '../store/layout';
import { registerRun } from './registry';

/** It is this process's working directory, which the system keeps track of through a rename. */
export class FollowedRun {
  /** The folder was deleted, and `path` is a stand-in that holds only what stopping needs. */
  isStandIn = false;

  constructor(
    private current: string,
    private readonly name: string,
    private readonly launch: Launch,
  ) {
    process.chdir(launchFolder(current));
  }

  /** Where the run is now. */
  get path(): string {
    try {
      const folder = realpathSync.native('.');
      if (!samePath(launchFolder(this.current), folder)) this.moveTo(dirname(folder));
    } catch (error) {
      // A disk that fails to answer has not lost the folder.
      const isGone = ['ENOENT', 'ESTALE'].includes(errorCode(error) ?? '');
      if (isGone && !existsSync(join(launchFolder(this.current), LAUNCH_FILE))) this.standIn();
    }
    return this.current;
  }

  /** Once the command has ended. */
  release(): void {
    process.chdir(homedir());
    if (this.isStandIn) rmSync(this.current, { recursive: true, force: true });
  }

  private moveTo(run: string): void {
    this.current = run;
    // It may have left the workspace, for the trash for one.
    registerRun(run);
  }

  private standIn(): void {
    const run = join(cacheFolder(), 'deleted-runs', this.launch.job);
    const notice = `The folder of this run was deleted while its command was going, so nothing more is recorded. The command goes on until it ends or you stop it.`;
    try {
      beginLaunch(run, this.name, { ...this.launch, notice });
      process.chdir(launchFolder(run));
      this.isStandIn = true;
      this.moveTo(run);
    } catch {
      // With no cache folder to write to, a signal still stops the command.
    }
  }
}
