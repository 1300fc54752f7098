"""What the profile `planted` imports: it installs the plants that PLANTS names."""

import os

from reported import catalog, hooks

hooks.install([catalog.plant_named(name) for name in os.environ.get("PLANTS", "").split()])
