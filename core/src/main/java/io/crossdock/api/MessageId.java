package io.crossdock.api;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names one message of one queue, as operators are shown it. A queue that is deleted and made again is another queue.
 *
 * @param position as in {@link QueuedMessage#id}
 */
public record MessageId(long queueId, long position) {
    private static final Pattern FORM = Pattern.compile("(\\d{1,18})-(\\d{1,18})");

    public static MessageId parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches()) {
            throw Refusal.invalid(Text.quote(text) + " is not the id of a message, as browsing shows it");
        }
        return new MessageId(Long.parseLong(parts.group(1)), Long.parseLong(parts.group(2)));
    }

    /** Its position in that queue. Throws a refusal if it is another queue's. */
    public long positionIn(long queue) {
        if (queue != queueId) {
            throw Refusal.gone("the id " + this + " is from another queue, or an earlier one of this name");
        }
        return position;
    }

    @Override
    public String toString() {
        return queueId + "-" + position;
    }
}
