package io.crossdock.core.engine.retained;

import io.crossdock.api.Message;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some retained messages of one shard.
 *
 * @param lastTopic the topic after which to go on, or null at the end
 * @param missedSlots the bits of the slots that were asked for, and are now on other shards
 */
public record RetainedPage(List<Message> messages, @Nullable String lastTopic, long[] missedSlots) {
    RetainedPage(List<Message> messages, @Nullable String lastTopic) {
        this(messages, lastTopic, new long[0]);
    }
}
