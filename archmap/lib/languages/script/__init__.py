"""JS and TS, also inside Vue and Svelte components: reading, and module resolution."""
