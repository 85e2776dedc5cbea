"""Speed measurements. See docs/performance.md."""
