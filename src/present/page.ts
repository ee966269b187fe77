// The HTML of a view, for the editor and for a browser alike.

/** Each is a script and a style sheet in dist/webview. */
export type PageName = 'panel' | 'compare' | 'dashboard' | 'run-list';

export interface PageOptions {
  readonly page: PageName;
  readonly host: 'editor' | 'browser';
  /** Random, and new for each load. */
  readonly nonce: string;
  /** The Content Security Policy source that style sheets and fonts come from. */
  readonly assetSource: string;
  /** The address of a file in dist/webview. */
  readonly assetUrl: (name: string) => string;
}

/** The page's policy allows its own bundles, and nothing else. */
export function pageHtml({ page, host, nonce, assetSource, assetUrl }: PageOptions): string {
  // The `browser` bundle supplies what the editor would: its API and its theme.
  const bundles = host === 'browser' ? ['browser', page] : [page];
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${assetSource} 'nonce-${nonce}'`,
    `font-src ${assetSource}`,
    ...(host === 'browser' ? ["connect-src 'self'"] : []),
  ].join('; ');
  const styles = bundles.map((name) => `<link rel="stylesheet" href="${assetUrl(`${name}.css`)}">`);
  const scripts = bundles.map(
    (name) => `<script nonce="${nonce}" src="${assetUrl(`${name}.js`)}"></script>`,
  );
  // The toolkit takes the nonce for its own styles from the csp-nonce tag.
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="${nonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Rollscope</title>
    ${styles.join('')}
  </head>
  <body data-host="${host}">
    <div id="rollscope-${page}"></div>
    ${scripts.join('')}
  </body>
</html>`;
}
