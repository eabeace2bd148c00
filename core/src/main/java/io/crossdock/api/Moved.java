package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * How far a move of several messages came.
 *
 * @param refusal the first reason for which a message stayed, or null if none was refused
 */
public record Moved(long count, @Nullable Refusal refusal) {
    /** The count, for a caller to which a part is no success. */
    public long orThrow() {
        if (refusal != null) {
            throw refusal;
        }
        return count;
    }
}
