"""What one household, ward or phone line has taught a shared model."""

from rescorer.profiles.profile import Profile
from rescorer.profiles.replay import learning_curve

__all__ = ["Profile", "learning_curve"]
