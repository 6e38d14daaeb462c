"""The demo stream: four days of posts around a ship's collision with a bridge.

The event, the places and the people are fictional, and the posts are model-written. They show what the
commands do and are no evidence of quality.

Besides `id`, `created_at` and `text`, each post has two invented columns to model: `shares`, a count whose
rate differs by development, and `source` (news, official, promotion, resident or volunteer).
"""

from pathlib import Path

DEMO_POSTS = Path(__file__).with_name("demo.jsonl")
DEMO_QUERY = "halvern|halvernbridge"
