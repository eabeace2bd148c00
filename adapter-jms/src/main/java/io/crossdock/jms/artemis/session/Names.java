package io.crossdock.jms.artemis.session;

import io.crossdock.api.Address;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.artemis.codec.CoreNames;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.jspecify.annotations.Nullable;

/**
 * Says what Artemis's addresses and queue names stand for. To that client a subscription is a queue too, and nothing in a
 * name says whether it is a temporary one, so what exists decides.
 */
final class Names {
    private static final Pattern GENERATED = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final int MAX_REMEMBERED = 10_000;

    final JmsTemporaries temporaries;
    private final Session broker;
    private final String subscriberPrefix = "$temp-subscriber-" + UUID.randomUUID() + "-";

    /** Queues that the client has asked for under a name that looks like a temporary one's. */
    private final Set<String> lasting = new HashSet<>();

    private String lastMulticast = "";
    private @Nullable Address lastTopic;

    Names(Session broker) {
        this.broker = broker;
        temporaries = new JmsTemporaries(broker);
    }

    boolean exists(String queue) {
        return broker.queues().find(queue) != null;
    }

    /** The temporary queue behind a consumer of a topic. */
    String subscriber(String name) {
        return subscriberPrefix + name;
    }

    static boolean isQualified(String name) {
        return name.contains(CoreNames.QUALIFIER) && !ReplyTokens.isToken(name);
    }

    /** The temporary or ordinary queue that an anycast address or a qualified name stands for. */
    String queue(String name) {
        if (exists(name)) {
            return name;
        }
        String bare = isQualified(name)
                ? name.substring(name.indexOf(CoreNames.QUALIFIER) + 2)
                : CoreNames.withoutRequestId(name);
        if (exists(JmsTemporaries.QUEUE_PREFIX + bare)) {
            return JmsTemporaries.QUEUE_PREFIX + bare;
        }
        return bare.equals("DLQ") && !exists(bare) ? QueueSettings.DEAD_LETTER_QUEUE.defaultValue() : bare;
    }

    /** Throws a refusal for a queue that must not be made by using it. */
    String usableQueue(String name) {
        String queue = queue(name);
        if (exists(queue)) {
            return queue;
        } else if (queue.equals("activemq.management")) {
            throw Refusal.unsupported("Artemis's management address is not served; use the REST API");
        } else if (!queue.isEmpty() && CoreNames.filter(queue).hasWildcards()) {
            throw Refusal.unsupported(
                    "the queue " + Text.quote(queue) + " has a wildcard, which only a topic can have");
        } else if (GENERATED.matcher(queue).matches() && !lasting.contains(queue)) {
            throw Refusal.notFound("the temporary queue " + Text.quote(queue) + " does not exist");
        }
        return queue;
    }

    void allow(String name) {
        if (GENERATED.matcher(name).matches()) {
            if (lasting.size() >= MAX_REMEMBERED) {
                lasting.clear();
            }
            lasting.add(name);
        }
    }

    /** Where a message goes. With no routing type, that is the queue of this name if there is one. */
    Address target(@Nullable String address, @Nullable RoutingType routing) {
        if (address == null) {
            throw Refusal.invalid("a message needs an address");
        } else if (routing == RoutingType.ANYCAST
                || isQualified(address)
                || (routing == null && (exists(queue(address)) || ReplyTokens.isToken(address)))) {
            return new Address.Queue(usableQueue(address));
        } else if (exists(JmsTemporaries.TOPIC_PREFIX + address)) {
            return Topic.of(JmsTemporaries.TOPIC_PREFIX + address);
        }
        if (lastTopic == null || !address.equals(lastMulticast)) {
            lastTopic = CoreNames.multicast(address);
            lastMulticast = address;
        }
        return lastTopic;
    }

    /** What a subscriber of this address is to get. */
    TopicFilter topics(String address) {
        String temporary = JmsTemporaries.TOPIC_PREFIX + address;
        if (!exists(temporary)) {
            return CoreNames.filter(address);
        }
        temporaries.checkMaySubscribe(temporary);
        return TopicFilter.exactly(Topic.of(temporary));
    }
}
