"""Model calls: the litellm gateway, tiers, cooldowns and the embedded model."""
