// One React app of 200 components on a real component library, as Vite and as Next.js would have it.
const COMPONENTS = 200;
const PACKAGES = {
  '@emotion/react': '11.14.0',
  '@emotion/styled': '11.14.1',
  '@mui/material': '7.3.1',
  react: '19.3.1',
  'react-dom': '19.3.1',
};

export interface BuiltApp {
  name: string;
  files: Record<string, string>;
  start: string;
  /** The file that gets the edit. */
  edited: string;
  /** All that a build leaves. */
  output: string;
}

export const SPEC = `import { expect, test } from '@playwright/test';
test('an order is counted', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: 'Add to order 0' }).click();
  await expect(page.getByText('Order 0 has 1')).toBeVisible();
});`;

const numbers = Array.from({ length: COMPONENTS }, (_, at) => at);
const order = (at: number): string => `import { Button, Card, TextField, Typography } from '@mui/material';
import { useEffect, useState } from 'react';
export default function Order${at}() {
  const [count, setCount] = useState();
  useEffect(() => setCount(0), []);
  return <Card><Typography>Order ${at} has {count}</Typography><TextField label="Note" />
    <Button disabled={count === undefined} onClick={() => setCount(count + 1)}>Add to order ${at}</Button></Card>;
}
`;
const orders = {
  ...Object.fromEntries(numbers.map((at) => [`src/order-${at}.jsx`, order(at)])),
  'src/orders.jsx': `'use client';
${numbers.map((at) => `import Order${at} from './order-${at}.jsx';`).join('\n')}
const all = [${numbers.map((at) => `Order${at}`).join(', ')}];
export default function Orders({ from = 0 }) {
  return all.slice(from, from + 5).map((Order, at) => <Order key={at} />);
}
`,
};

function appWith(
  tools: Record<string, string>,
  build: string,
  output: string,
): Pick<BuiltApp, 'files' | 'edited' | 'output'> {
  const manifest = { private: true, type: 'module', scripts: { build }, dependencies: { ...PACKAGES, ...tools } };
  const files = { ...orders, 'package.json': JSON.stringify(manifest), '.gitignore': `${output}\n` };
  return { files, edited: 'src/order-0.jsx', output };
}

function vite(): BuiltApp {
  const app = appWith({ vite: '8.4.6' }, 'vite build', 'dist');
  const main = `import { createRoot } from 'react-dom/client';
import Orders from './orders.jsx';
createRoot(document.getElementById('app')).render(<Orders />);`;
  const page = '<!doctype html><div id="app"></div><script type="module" src="/src/main.jsx"></script>';
  const files = { ...app.files, 'index.html': page, 'src/main.jsx': main };
  return { ...app, files, name: 'Vite', start: 'node_modules/.bin/vite preview --port $PORT' };
}

function next(version: string): BuiltApp {
  const app = appWith({ next: version }, 'next build', '.next');
  const files = {
    ...app.files,
    'src/app/layout.jsx': 'export default ({ children }) => <html lang="en"><body>{children}</body></html>;',
    'src/app/page.jsx': "import Orders from '../orders.jsx';\nexport default () => <Orders />;",
  };
  return { ...app, files, name: `Next.js ${Number.parseInt(version)}`, start: 'node_modules/.bin/next start' };
}

/** Next.js 15 builds with webpack, and 16 with Turbopack. */
export const BUILT_APPS = [vite(), next('15.5.9'), next('16.5.3')];
