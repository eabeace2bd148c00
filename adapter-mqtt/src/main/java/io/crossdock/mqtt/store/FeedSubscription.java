package io.crossdock.mqtt.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.mqtt.codec.TopicNames;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A subscription to {@code $share/}, {@code $queue/} or {@code $log/}. Stored as tag (8), count (4), offsets (8 each),
 * whether it has offsets (1), and the selector, which is empty for none.
 *
 * @param text the subscribed string
 * @param tag see {@code SubscriptionTags}
 * @param offsets where a reader of a log resumes in each partition, or null before it has begun
 */
public record FeedSubscription(
        String text,
        long tag,
        @Nullable String selector,
        @Nullable List<Long> offsets) {
    public static boolean isFeed(String filter) {
        return filter.startsWith(TopicNames.SHARE_PREFIX)
                || filter.startsWith(TopicNames.QUEUE_PREFIX)
                || filter.startsWith(TopicNames.LOG_PREFIX);
    }

    static FeedSubscription parse(String text, byte[] stored) {
        ByteBuf in = Unpooled.wrappedBuffer(stored);
        long tag = in.readLong();
        List<Long> offsets = StoredSession.readLongs(in);
        boolean hasOffsets = in.readBoolean();
        return new FeedSubscription(
                text, tag, in.isReadable() ? in.toString(UTF_8) : null, hasOffsets ? offsets : null);
    }

    public byte[] toBytes() {
        ByteBuf out = Unpooled.buffer(32).writeLong(tag);
        StoredSession.writeLongs(out, offsets == null ? List.of() : offsets);
        out.writeBoolean(offsets != null).writeCharSequence(selector == null ? "" : selector, UTF_8);
        return ByteBufUtil.getBytes(out);
    }

    public boolean isShare() {
        return text.startsWith(TopicNames.SHARE_PREFIX);
    }

    public FeedSubscription withTag(long value) {
        return new FeedSubscription(text, value, selector, offsets);
    }

    public FeedSubscription withOffsets(List<Long> value) {
        return new FeedSubscription(text, tag, selector, value);
    }
}
