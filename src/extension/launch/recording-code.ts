// The lines that make another trainer record its tokens.
import * as vscode from 'vscode';
import { FRAMEWORKS } from '../../frameworks';
import { installationAt } from '../../platform/installation';
import { registerCommand } from '../commands';

const SNIPPETS = [
  ...FRAMEWORKS.flatMap(({ label, recording }) => (recording ? { label, ...recording } : [])),
  {
    label: 'A custom training loop',
    description: 'PyTorch or NumPy tensors',
    code: `import rollscope

with rollscope.Recorder(tokenizer=tokenizer) as recorder:
    # In each step:
    recorder.record(step, rollscope.Rollouts(
        group=prompt_numbers, prompt=prompts, ids=responses, attention_mask=response_mask,
        reward=rewards, advantage=advantages, signals={"old_log_prob": old_log_probs},
    ))
    recorder.log(step, {"loss": loss})
`,
    where: 'Replace the variable names with your own.',
  },
];

export function activateRecordingCode(context: vscode.ExtensionContext): void {
  registerCommand(context, 'copyRecordingCode', async () => {
    const picked = await vscode.window.showQuickPick(SNIPPETS, {
      placeHolder: 'Record which trainer?',
    });
    if (!picked) return;
    await vscode.env.clipboard.writeText(picked.code);
    const message = `Copied. ${picked.where} The trainer's environment needs the rollscope package, on every machine.`;
    // Not awaited: the message may stay for ever.
    void vscode.window
      .showInformationMessage(message, 'Copy Install Command')
      .then(async (choice) => {
        const { pythonPackage } = installationAt(context.extensionPath);
        if (choice) await vscode.env.clipboard.writeText(`pip install "${pythonPackage}"`);
      });
  });
}
