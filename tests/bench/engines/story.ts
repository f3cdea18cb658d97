/** Text, since wllama takes no token ids. It is long enough for prefill to be more than overhead. */
export const STORY = `\
Write a long story about a lighthouse keeper on a small island in the north. Begin on the evening \
before a great storm, when the supply boat has failed to come for the third week running and the \
oil for the lamp is nearly gone. Describe the tower, the rocks, the birds and the weather in detail. \
Tell how the keeper passes the night, what she sees from the gallery when the wind is at its worst, \
and how she keeps the light burning until morning. End with the arrival of a stranger, who brings \
news from the mainland and a letter that was written twenty years before.`;
