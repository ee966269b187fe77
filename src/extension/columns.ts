// Panels go beside the code, and code beside the panels.

import * as vscode from 'vscode';

const showsPanel = ({ activeTab }: vscode.TabGroup): boolean =>
  activeTab?.input instanceof vscode.TabInputWebview &&
  activeTab.input.viewType.includes('rollscope.');

export function panelColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const free = all.find(showsPanel) ?? all.find((group) => group.tabs.length === 0);
  return (
    (free ?? all.find((group) => group !== activeTabGroup))?.viewColumn ?? vscode.ViewColumn.Beside
  );
}

export function codeColumn(): vscode.ViewColumn {
  return (
    vscode.window.tabGroups.all.find((group) => !showsPanel(group))?.viewColumn ??
    vscode.ViewColumn.Beside
  );
}
