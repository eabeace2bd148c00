package io.crossdock.jms.codec;

import io.crossdock.api.Address;
import io.crossdock.api.Queues;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsTemporaries;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTempQueue;
import org.apache.activemq.command.ActiveMQTempTopic;
import org.apache.activemq.command.ActiveMQTopic;
import org.jspecify.annotations.Nullable;

/**
 * Maps ActiveMQ's destinations to addresses and back. Its client splits a name at commas, cuts it at a question mark and
 * trims it, so those characters travel percent-encoded.
 */
public final class JmsDestinations {

    private static final String CODES = "2[05C]|3F|[01][0-9A-F]";
    private static final Pattern UNSAFE = Pattern.compile("[,?]|^[\\x00- ]|[\\x00- ]\\z|%(?=" + CODES + ")");
    private static final Pattern ENCODED = Pattern.compile("%(" + CODES + ")");

    private JmsDestinations() {}

    /** The parts of a composite in a fixed order, or the destination itself. */
    public static List<ActiveMQDestination> parts(@Nullable ActiveMQDestination destination) {
        if (destination == null || (destination.isComposite() && destination.getCompositeDestinations().length == 0)) {
            throw JmsError.invalidDestination("a destination is needed");
        }
        List<ActiveMQDestination> parts = destination.isComposite()
                ? Stream.of(destination.getCompositeDestinations())
                        .sorted(Comparator.comparing(ActiveMQDestination::getQualifiedName))
                        .toList()
                : List.of(destination);
        return parts;
    }

    /** As {@link #address}, and {@code ActiveMQ.DLQ} is the default dead-letter queue unless there is such a queue. */
    public static Address resolve(ActiveMQDestination destination, Queues queues) {
        if (ActiveMqNames.isService(destination.getPhysicalName())) {
            throw JmsError.invalidDestination(
                    Text.quote(destination.getPhysicalName()) + " only takes requests, and only by itself");
        }
        Address address = address(destination);
        return address instanceof Address.Queue
                ? new Address.Queue(ActiveMqNames.queue(address.name(), queues))
                : address;
    }

    /** Throws a {@link JmsError} if it is not one place to send to. */
    public static Address address(ActiveMQDestination destination) {
        String name = name(destination);
        try {
            if (destination.isTemporary()) {
                return destination.isQueue()
                        ? new Address.Queue(JmsTemporaries.QUEUE_PREFIX + name)
                        : Topic.of(JmsTemporaries.TOPIC_PREFIX + name);
            }
            if (isLog(destination)) {
                return new Address.Log(name.substring(JmsNames.LOG_PREFIX.length()));
            }
            return destination.isQueue() ? new Address.Queue(name) : JmsNames.topic(ActiveMqNames.filter(name), name);
        } catch (Refusal refusal) {
            throw JmsError.invalidDestination(refusal.detail());
        }
    }

    public static String name(ActiveMQDestination destination) {
        String name = destination.getPhysicalName();
        return name.indexOf('%') < 0
                ? name
                : ENCODED.matcher(name)
                        .replaceAll(code ->
                                Matcher.quoteReplacement(Character.toString(HexFormat.fromHexDigits(code.group(1)))));
    }

    public static boolean isLog(ActiveMQDestination destination) {
        return destination.isTopic() && destination.getPhysicalName().startsWith(JmsNames.LOG_PREFIX);
    }

    /** What a consumer of this topic subscribes to. */
    public static TopicFilter filter(ActiveMQDestination topic) {
        return topic.isTemporary() ? TopicFilter.exactly((Topic) address(topic)) : ActiveMqNames.filter(name(topic));
    }

    /** For a queue such as {@code orders.*}, a test of queue names; null for a queue without wildcards. */
    public static @Nullable Predicate<String> queuePattern(ActiveMQDestination queue) {
        return queue.isPattern() && queue.isQueue() && !queue.isTemporary()
                ? ActiveMqNames.queuePattern(name(queue))
                : null;
    }

    public static ActiveMQDestination of(Address address) {
        String name = address.name();
        if (address instanceof Topic topic) {
            return hasId(name, JmsTemporaries.TOPIC_PREFIX)
                    ? new ActiveMQTempTopic(encoded(name.substring(JmsTemporaries.TOPIC_PREFIX.length())))
                    : new ActiveMQTopic(encoded(JmsNames.spell(TopicFilter.exactly(topic), ".")));
        }
        if (address instanceof Address.Log) {
            return new ActiveMQTopic(JmsNames.LOG_PREFIX + name);
        }
        return hasId(name, JmsTemporaries.QUEUE_PREFIX)
                ? new ActiveMQTempQueue(encoded(name.substring(JmsTemporaries.QUEUE_PREFIX.length())))
                : new ActiveMQQueue(encoded(name));
    }

    private static boolean hasId(String name, String prefix) {
        return name.startsWith(prefix) && name.length() > prefix.length();
    }

    private static String encoded(String name) {
        return UNSAFE.matcher(name)
                .replaceAll(
                        unsafe -> String.format("%%%02X", (int) unsafe.group().charAt(0)));
    }
}
