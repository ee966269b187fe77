// New Run Config: a config, and beside it a reward function that it names.
import { constants, existsSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { CONFIG_SUFFIX } from '../../config/document';
import type { PresetName } from '../../config/schema';
import { configTemplate, learnsFromFunction } from '../../config/template';
import { fileError } from '../../platform/errors';
import { codeColumn } from '../columns';
import { registerCommand } from '../commands';
import { presetItems } from '../launch/choose-source';

const REWARDS = [
  {
    label: 'Python',
    description: "verl's compute_score, run by the workspace's interpreter",
    ending: 'py',
  },
  { label: 'TypeScript', description: 'needs nothing installed', ending: 'ts' },
  { label: 'The built-in scorer', description: 'no reward file', ending: undefined },
] as const;

function freePath(folder: string, stem: string, suffix: string): string {
  for (let copy = 1; ; copy++) {
    const path = join(folder, `${stem}${copy > 1 ? `-${copy}` : ''}${suffix}`);
    if (!existsSync(path)) return path;
  }
}

/** A free name in the workspace, or with no folder open, one that the user chooses. */
async function newConfigPath(preset: PresetName): Promise<string | undefined> {
  const workspace = vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath;
  const path = freePath(workspace ?? homedir(), preset, CONFIG_SUFFIX);
  if (workspace) return path;
  const chosen = (await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.file(path) }))
    ?.fsPath;
  if (chosen === undefined || chosen.endsWith(CONFIG_SUFFIX)) return chosen;
  throw fileError(chosen, `a run config's name must end in ${CONFIG_SUFFIX}`);
}

async function scaffold(
  context: vscode.ExtensionContext,
  preset: PresetName,
  ending: 'py' | 'ts' | undefined,
): Promise<void> {
  const path = await newConfigPath(preset);
  if (path === undefined) return;
  const reward =
    ending && freePath(dirname(path), `${basename(path, CONFIG_SUFFIX)}-reward`, `.${ending}`);
  try {
    if (reward)
      await copyFile(
        context.asAbsolutePath(`media/templates/reward.${ending}`),
        reward,
        constants.COPYFILE_EXCL,
      );
    await writeFile(path, configTemplate(preset, reward && basename(reward)));
  } catch (error) {
    throw fileError(path, error);
  }
  const viewColumn = codeColumn();
  if (reward)
    await vscode.window.showTextDocument(vscode.Uri.file(reward), { preview: false, viewColumn });
  await vscode.window.showTextDocument(vscode.Uri.file(path), {
    preview: false,
    viewColumn: reward ? vscode.ViewColumn.Active : viewColumn,
  });
}

export function activateScaffolding(context: vscode.ExtensionContext): void {
  registerCommand(context, 'newRunConfig', () => scaffold(context, 'dapo', 'ts'));

  registerCommand(context, 'newRunConfigFromPreset', async () => {
    const picked = await vscode.window.showQuickPick(presetItems(), {
      placeHolder: 'Start the config from which preset?',
      matchOnDescription: true,
    });
    if (!picked?.source || !('preset' in picked.source)) return;
    const { preset } = picked.source;
    const reward = learnsFromFunction(preset)
      ? await vscode.window.showQuickPick(REWARDS, {
          placeHolder: 'Write the reward in which language?',
        })
      : REWARDS[2];
    if (reward) await scaffold(context, preset, reward.ending);
  });
}
