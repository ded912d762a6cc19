// The launcher and the skill, which `belay install` copies out.
import { cpSync } from 'node:fs';

export function buildAssets() {
  cpSync('src/install/assets', 'dist/install', { recursive: true });
}
