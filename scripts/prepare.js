// npm runs this after an install in a checkout, before it packs one, and when it installs from a git URL.
// Before version 11, it does so even when told to ignore scripts.
if (process.env.npm_config_ignore_scripts !== 'true') await import('./build.js')
