package io.crossdock.api;

import java.util.List;

/**
 * Part of a partition.
 *
 * @param nextOffset where to go on, past any records that a filter left out
 * @param endOffset the offset that the next append will get
 */
public record LogPage(List<LogRecord> records, long nextOffset, long endOffset) {}
