"""How much one profile may hold."""

from rescorer.limits import Limit

FEEDBACK_WORDS = Limit(20_000, "words in the text of a feedback record")
# The rest bind the service, whose workers each hold many profiles.
PROFILE_ITEMS = Limit(50_000, "feedback records and documents in a profile")
PROFILE_BYTES = Limit(100_000_000, "bytes in a profile")
PROFILE_WORDS = Limit(500_000, "words of feedback in a profile")
PROFILE_DOCUMENTS = Limit(200, "documents in a profile")
PROFILE_CHARACTERS = Limit(2_000_000, "characters in a profile's phrases, or in its documents")
DOCUMENT_NAME = Limit(200, "characters in the name of a document")
