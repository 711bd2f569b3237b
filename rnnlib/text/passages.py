"""Passages written for the course."""

PARROT = (
    "Red-capped parrots live only in the south-west of Australia, where they keep to the "
    "tall forests of marri and jarrah. The male has a crimson cap, green wings and a purple "
    "breast, and the female wears the same colours in softer shades. What sets the bird apart "
    "is its long, narrow beak. The fruit of the marri is a hard woody cup, and most parrots "
    "must chew through the wall to reach the seeds. This one holds the fruit in one foot, slips "
    "the tip of its beak into the opening and draws the seeds out whole. In spring a pair will "
    "find a hollow high in an old tree, where the female sits on about five white eggs while "
    "the male brings her food. The young leave the nest in early summer."
)

# New sentences made only of PARROT's words, so that a word model can be scored on them.
PARROT_RETOLD = (
    "The female has green wings and a long, narrow beak. In spring the young will find the "
    "fruit of an old marri and chew the seeds. The male sits high in the tall jarrah. "
    "Most parrots live in a hollow and the female brings the young food."
)

# Much dialogue, laid out as the text that the shipped model `tolstoy` was trained on.
FERRY = """\
The ferry was late, and the old ferryman did not seem to mind. He sat on
an upturned boat with his back to the wind, mending a net, while the
young officer walked up and down the bank and looked at his watch.

"How long must we wait here?" asked the officer at last. "I have a
letter for the colonel, and he expects it before dark."

"The river is high," said the old man, without raising his eyes.

"I can see that the river is high. I did not ride since morning to be
told so."

The old man made no answer. He drew the twine through the net, tied it,
and bit off the end. A girl came down from the house with a loaf under
her arm and stopped when she saw the horse.

"Is he going across, Grandfather? Nobody has gone across since Tuesday."

"He thinks he is," said the old man.

The officer flushed and turned away. It seemed to him that they were
both laughing at him, and that the whole war might be lost while he
stood in the mud. He took out his purse and counted what was in it.

"I will give you all of this if you take me over now," he said, trying
to speak calmly. "It is more than you earn in a month. What do you say?"

"I say that it would be very heavy to swim with."

The girl laughed aloud and then covered her mouth with her hand. The
officer looked at her angrily, but her face was so frank and merry that
he could not help smiling too. He put the purse back into his coat and
sat down on the other end of the boat.

"Well, and when will it fall?" he asked.

"Do you see that post with the white band on it? When the band is dry we
shall go, and not before. My father went before, once, with a gentleman
who was in a hurry, and they found the gentleman's hat."

For some time no one spoke. The light was fading over the far bank,
where a row of poplars stood against the sky, and the brown water
carried branches and straw past them toward the mill. The girl broke the
loaf and gave a piece to each of the men.

"What is in the letter?" she asked.

"I do not know. It is sealed, and I am not allowed to read it."

"Then how do you know that it matters?"

He had not thought of this, and it troubled him. All day he had felt the
letter against his chest and had imagined the colonel breaking the seal,
turning pale, and giving orders in a low voice. Now it occurred to him
that it might be about oats.

"Every letter matters to somebody," said the old man kindly. "Eat your
bread. You will be no use to the colonel if you are hungry."

The moon rose, and the wind dropped. The officer had meant to keep watch
on the post, but he was very tired, and before long his head sank onto
his saddle. He was woken by a hand on his shoulder. The sky was gray,
and the river had grown quiet.

"Get up, sir, the band is dry," whispered the girl. "Grandfather has the
horse on board already."

"Why did you not call me sooner?"

"You looked so happy. You were giving orders in your sleep."

They crossed without a word. On the other side he held out his purse
again, and the old man picked out one small coin and gave back the rest.
The officer mounted and rode up the hill. When he looked round the ferry
was already halfway home.

"Good-by!" cried the girl across the water. "Come back and tell us if it
was oats!"
"""

# Python that no model was trained on, with brackets of many lengths.
NEST_BOXES = """\
class Survey:
    def __init__(self, name, boxes=None, limit=20):
        self.name = name
        self.boxes = list(boxes or default_boxes(name))
        self.limit = limit

    def add(self, box, species, eggs=0):
        if not isinstance(eggs, int):
            raise TypeError("expected a number of eggs, not %r" % type(eggs))
        if len(self.boxes) >= self.limit:
            return False
        self.boxes.append(Record(box, species.lower(), max(eggs, 0)))
        return True

    def count(self, species):
        total = 0
        for record in self.boxes:
            if record.species == species:
                total = total + record.eggs
        return total

    def report(self, stream, width=40):
        names = sorted(set(record.species for record in self.boxes))
        for name in names:
            line = format_line(name.title(), self.count(name), width)
            stream.write(line)
        if self.limit is None:
            return
        print(self.name, "has room for", self.limit - len(self.boxes), file=stream)
"""
