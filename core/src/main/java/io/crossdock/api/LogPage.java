package io.crossdock.api;

import java.util.List;

/**
 * Part of a partition.
 *
 * @param nextOffset where to go on, past any records that a filter left out
 * @param endOffset where committed records end: at the first open transaction, or else at the next append
 */
public record LogPage(List<LogRecord> records, long nextOffset, long endOffset) {}
