package io.crossdock.core.engine.journal;

import java.util.concurrent.Executor;

/**
 * The threads that block for one state machine. Each runs its tasks in order.
 *
 * @param writer appends to the journal
 * @param reader reads messages, and writes and reads the files of logs
 * @param housekeeper checkpoints, reclaims and prewrites
 */
public record Workers(Executor writer, Executor reader, Executor housekeeper) {}
