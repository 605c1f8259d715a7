"""What live play and replays share: what each seat is told, and the page that draws it."""
