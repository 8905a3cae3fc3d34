"""What a caller asks for, turned from names into numbers: who, among what, and after what."""

from settee.query.candidates import Candidates
from settee.query.items import ItemNames
from settee.query.parties import Party, Roster, each_group
from settee.query.past import Past

__all__ = ["Candidates", "ItemNames", "Party", "Past", "Roster", "each_group"]
