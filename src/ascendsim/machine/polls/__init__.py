"""Polls: loops that wait for a flag in memory. They are synchronisation with no annotation.

Method

A poll that passes at its first try looks like any other read. So the machine makes it wait. A small write keeps the
bytes that it overwrote, and a small read that is not ordered after the write gets those old bytes (writes.py). When a
loop returns to the same read, it is shown the oldest write that it has not seen (cores.py). If the loop then ends
because of that write, it has waited for it, and it comes after all that the writer did before (waits.py).

Definitions

- A *turn* is what a program does from one read to its next read of the same bytes by the same line.
- A loop *spins* if a turn reads nothing new, lets the scalar unit look at something, and writes no device memory.
- A loop is *endless* if its whole state repeats: its variables, and the on-chip bytes that it writes.
- A loop has *waited for* a write if it would have gone on with the old value, and ends with the new one. An endless
  loop would have gone on. For any other loop the program is asked how many more turns it would make
  (`Program.turns_left`). If it still makes that many after it has seen the write, it did not wait for the write.
- A loop that spins is *parked* until its bytes change (parking.py). If nothing else can run, an endless loop is a
  deadlock, and every other loop runs on.

Limits

- A write of more than FLAG_BYTES is held back only from a loop that is already spinning, and nothing is held back from
  a read of more than POLL_BYTES.
- A poll needs three tries or more to be recognised.
- A poll that passes at its first try is known only if its line has waited for the same bytes: on that core, or anywhere
  for the value that it sees.
- A loop that looks at two values has waited for both, if both change before it ends.
- SIMT threads get the newest bytes, and follow rules of their own (threads.py).
- With the checks off nothing is held back, and loops are only parked.
"""
