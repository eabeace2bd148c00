package io.crossdock.core.engine.trace;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.core.engine.catalog.NamePattern;
import io.crossdock.core.engine.selector.Selector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which messages a trace follows: those on some topics, those in some queues or logs, or all. */
public final class TraceScope {
    private static final String TOPIC = "topic://";
    private static final String LOG = "log://";

    private final @Nullable TopicFilter topics;

    /** The text between the stars of a pattern over addresses. */
    private final String[] pattern;

    private final @Nullable Selector selector;

    /** The selector has been checked. */
    public TraceScope(String filter, @Nullable String selector) {
        boolean places = filter.startsWith("queue://") || filter.startsWith(LOG);
        if (!places && !filter.startsWith(TOPIC) && filter.contains("://")) {
            throw Refusal.invalid(Text.quote(filter) + " must be a topic filter, queue://PATTERN or log://PATTERN");
        }
        boolean all = filter.equals("#");
        this.topics = places || all ? null : TypedNames.filter(filter);
        this.pattern = new NamePattern(all ? "*" : filter).parts();
        this.selector = Selector.parseStored(selector);
    }

    public @Nullable TopicFilter topics() {
        return topics;
    }

    /** Whether it follows this message, which is bound for these queues and logs. */
    boolean covers(Message message, List<String> places) {
        Address address = message.address();
        boolean inside = topics != null
                ? address instanceof Topic topic ? topics.matches(topic) : mayCover(address.toString())
                : fits(address.toString()) || places.stream().anyMatch(this::fits);
        return inside && (selector == null || selector.matches(message, 0));
    }

    /** Whether the trace follows every message in this queue or log, so that the message itself is not needed. */
    boolean coversAllIn(String place) {
        return selector == null && topics == null && fits(place);
    }

    /** Whether it may follow what is sent there by name. A log's records count as being on its home topic. */
    boolean mayCover(String place) {
        return topics == null
                ? fits(place)
                : place.startsWith(LOG) && topics.matches(HomeTopic.of(place.substring(LOG.length())));
    }

    private boolean fits(String place) {
        return NamePattern.matches(pattern, place);
    }
}
