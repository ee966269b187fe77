import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { pageHtml, type PageName } from '../../present/page';

/** Loads one of the bundles in dist/webview. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, page: PageName): void {
  const folder = vscode.Uri.joinPath(extension, 'dist', 'webview');
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = pageHtml({
    page,
    host: 'editor',
    nonce: randomBytes(16).toString('hex'),
    assetSource: webview.cspSource,
    assetUrl: (name) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString(),
  });
}
