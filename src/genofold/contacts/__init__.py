"""Contact maps, and the targets made from them."""
