"""From results to the terminal, JSON, Markdown, HTML and a plot."""
