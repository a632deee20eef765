/* `genc --prove`. The prover is a program of its own, so that genc never has to load Z3. */
#ifndef CHECK_PROVE_LAUNCH_H
#define CHECK_PROVE_LAUNCH_H

/* Becomes the genc-prove that lies beside this program, for one rule or, with NULL, for all that
 * are built in. Returns only if it cannot, with the exit status. */
int prove_launch(const char *rule);

#endif
