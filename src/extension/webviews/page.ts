import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads one of the bundles in dist/webview, under a policy that allows nothing else. */
export function loadPage(
  webview: vscode.Webview,
  extension: vscode.Uri,
  page: 'panel' | 'dashboard' | 'compare',
): void {
  const folder = vscode.Uri.joinPath(extension, 'dist', 'webview');
  const asset = (ending: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, `${page}.${ending}`)).toString();
  const nonce = randomBytes(16).toString('hex');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
  ].join('; ');

  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  // The toolkit takes the nonce for its own styles from the csp-nonce tag.
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="${nonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${asset('css')}">
  </head>
  <body>
    <div id="rollscope-${page}"></div>
    <script nonce="${nonce}" src="${asset('js')}"></script>
  </body>
</html>`;
}
