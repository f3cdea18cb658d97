#include "coordinator/campaign/spec/quality_texts.h"

namespace paddock {

// A language model wrote these for Paddock, so no model can have learnt them by heart before. Each
// is about one chunk long. The last two are for tokenizers that make fewer tokens of the others.
const char* QualityTexts() {
  return R"(The ferry left at six, and Marta was on it only because the ticket seller had held the
gate. She found a seat by the window, put her wet coat on the radiator, and watched the harbour
lights slide away. Her brother had not said why he wanted her to come. He had only said that the
house was sold, that the new owners would arrive on Monday, and that there was a box in the attic
with her name on it. She had lived in that house for nineteen years, and she could not remember ever
having been allowed into the attic.

A heat pump does not make heat so much as move it. A liquid with a very low boiling point flows
through a coil outside the building, where even cold air is warm enough to turn it into a gas. A
compressor then squeezes the gas, which raises its temperature well above that of the rooms. Indoors
it gives up this heat and condenses, and a valve lowers its pressure so that the cycle can start
again. Since the electricity only drives the compressor, the system can deliver three or four times
as much energy as it uses.

def merge_intervals(intervals):
    """Return the fewest intervals that cover the same points."""
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged

assert merge_intervals([(1, 3), (2, 6), (8, 9)]) == [[1, 6], [8, 9]]

Customer: I ordered a desk lamp last week, and the parcel arrived without its power cable.
Assistant: I am sorry about that. Could you tell me your order number, so that I can look it up?
Customer: I threw the box away, but I still have the email. Would it be in there?
Assistant: Yes, it is near the top, just below the date. Once I have it, I can either send you a new
cable, which usually takes two working days, or arrange a full refund if you would rather return the
lamp.

Question: A tank holds 240 litres and is one quarter full. A pump adds 12 litres a minute, while a
leak loses 3 litres a minute. How long does the tank take to fill?
Answer: One quarter of 240 is 60, so 180 litres are missing. Each minute the tank gains 12 - 3 = 9
litres. Dividing 180 by 9 gives 20, so the tank is full after 20 minutes. Without the leak it would
have taken only 15.

The town council voted on Tuesday to close the old stone bridge to cars for at least a year, after
engineers found deep cracks in two of its five arches. Buses will be sent along the ring road, which
adds about ten minutes to the journey into the centre. Shop owners on the south bank said that they
had not been consulted, and warned that some of them would not survive a second quiet summer. The
mayor replied that safety had to come first, and promised to ask the regional government for money to
speed up the repairs.

To make the soup, soften two chopped onions in olive oil over a low heat, stirring now and then so
that they do not brown. Add the garlic, a teaspoon of cumin and a cup of red lentils, and cook for
another minute. Pour in the stock, bring it to the boil, and let it simmer with the lid on until the
lentils have fallen apart. Blend half of the soup and return it to the pan. Season it with salt and
pepper, and squeeze in the juice of a lemon just before you serve it with warm bread.

Before the railways, each town kept its own time, set by the moment when the sun stood highest. A few
minutes of difference mattered little while a journey took days. Trains changed that, because a
timetable is useless, and a single track dangerous, if the stations disagree about what time it is.
The companies therefore adopted one clock for a whole network, and sent its signal along the
telegraph wires. Many people resented the change, and for years some public clocks had two minute
hands, one for the railway and one for the town.

The tenant shall keep the premises clean and in good repair, and shall tell the landlord in writing
of any damage within seven days of finding it. The landlord may enter the premises to inspect them or
to carry out repairs, provided that reasonable notice has been given, except in an emergency. Either
party may end this agreement by giving two months of notice. The deposit shall be returned within
thirty days after the tenant has left, less the cost of any damage beyond ordinary wear and tear.

Most people who want to sleep better start with the evening, but the morning matters just as much.
Getting up at the same hour every day, and going outside into daylight soon afterwards, tells the
body when the day begins, and so when it should end. Coffee stays in the blood for many hours, which
is why a cup in the afternoon can still keep you awake at midnight. If you cannot fall asleep, it is
usually better to get up and read in another room than to lie there and watch the clock.

Dear colleagues, thank you all for your patience during the move. The new office opens next week, and
your badges will work from the first morning. Please label anything that you want to keep, because
whatever is left in the old building after Friday will be given away or recycled. The kitchen is not
quite finished, so we have arranged for lunch to be delivered until the end of the month. If you have
any questions, or if something is missing from your desk, let me know and I will sort it out.)";
}

}  // namespace paddock
