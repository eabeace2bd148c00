package io.crossdock.core.broker.bridge;

import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Digests;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Values;
import io.crossdock.api.admin.LogGroups;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A bridge's definition, checked.
 *
 * @param local {@code queue://NAME}, {@code log://NAME} or {@code topic://FILTER}
 * @param mark names this site's link to that remote address, the same for a bridge in either direction
 */
record BridgeSpec(
        String name,
        String local,
        @Nullable String selector,
        Connector.Target target,
        String mark,
        boolean dropUnmatched,
        long skipGapAt) {
    /** The direction as seen from this broker. */
    enum Direction {
        OUT,
        IN
    }

    /** Lists the marks of the bridges that a message has crossed. */
    static final String PATH_PROPERTY = "crossdock-bridges";

    static final SettingGroup GROUP = new SettingGroup();
    static final Setting<String> URL = GROUP.text("url", "", "The other broker. Its scheme picks the protocol.");
    static final Setting<Direction> DIRECTION =
            GROUP.choice("direction", Direction.OUT, "out sends there, and in fetches from there.");
    static final Setting<String> LOCAL =
            GROUP.text("local", "", "queue://NAME, log://NAME or topic://FILTER on this broker.");
    static final Setting<String> REMOTE = GROUP.text("remote", "", "The address there, as that protocol writes it.");
    static final Setting<String> SELECTOR = GROUP.text("selector", "", "Sends out only the messages that match.");
    static final Setting<String> USER = GROUP.text("user", "", "The login there.");
    static final Setting<String> PASSWORD = GROUP.secret("password", "Its password.");
    static final Setting<String> TRUST = GROUP.text("trust", "", "Certificates to trust under TLS, in PEM form.");
    static final Setting<Integer> WINDOW =
            GROUP.integer("window", 200, 1, 1_000, "The most messages that are unconfirmed.");
    static final Setting<Boolean> DROP_UNMATCHED = GROUP.flag(
            "dropUnmatched", false, "Drop a queue's or log's message if nothing takes its topic, rather than wait.");
    static final Setting<String> SKIP_GAP_AT = GROUP.text(
            "skipGapAt", "", "Go on past the gap at the source that the bridge's error gives this number for.");
    static final Setting<Boolean> MIRROR = GROUP.flag(
            "mirror",
            false,
            "Keep the local log as a read-only copy of a Kafka topic, with its offsets and its groups' positions.");
    static final Setting<Boolean> PAUSED =
            GROUP.flag("paused", false, "Keep the definition and its backlog, but do not connect.");

    private static final String TOPIC = "topic://";

    static BridgeSpec of(String site, String name, Settings settings, Map<String, String> options) {
        for (Setting<String> required : List.of(URL, LOCAL, REMOTE)) {
            if (settings.get(required).isEmpty()) {
                throw Refusal.invalid(required.key() + ": it is required");
            }
        }
        Connector.Target target = new Connector.Target(
                "crossdock-" + site + "-" + name,
                url(settings.get(URL)),
                settings.get(USER),
                settings.get(PASSWORD),
                settings.get(TRUST),
                settings.get(REMOTE),
                settings.get(DIRECTION) == Direction.IN,
                settings.get(WINDOW),
                options);
        BridgeSpec spec = new BridgeSpec(
                name,
                settings.get(LOCAL),
                settings.get(SELECTOR).isEmpty() ? null : settings.get(SELECTOR),
                target,
                Digests.fingerprint(site, target.url(), target.remote()),
                settings.get(DROP_UNMATCHED),
                position(settings.get(SKIP_GAP_AT)));
        spec.check();
        return spec;
    }

    private static long position(String text) {
        if (!text.matches("\\d{0,18}")) {
            throw Refusal.invalid("skipGapAt: it must be the number that the bridge's error gives");
        }
        return text.isEmpty() ? -1 : Long.parseLong(text);
    }

    private static URI url(String text) {
        try {
            URI url = new URI(text);
            if (url.getScheme() == null || url.getRawAuthority() == null) {
                throw Refusal.invalid("url: it must look like amqp://HOST:PORT");
            } else if (url.getRawAuthority().contains("@") || url.getRawQuery() != null) {
                throw Refusal.invalid(
                        "url: it is shown to others, so give user, password and options as fields of their own");
            }
            return url;
        } catch (URISyntaxException e) {
            throw Refusal.invalid("url: " + e.getReason());
        }
    }

    private void check() {
        if (!local.matches("(?s)(topic|queue|log)://.+")) {
            throw Refusal.invalid(
                    "local: " + Text.quote(local) + " must be queue://NAME, log://NAME or topic://FILTER");
        }
        if (target.inbound() && selector != null) {
            throw Refusal.invalid("selector: only a bridge whose direction is out takes one");
        }
        if (target.inbound() && isTopic() && filter().hasWildcards() && !isOpenEnded(local)) {
            throw Refusal.invalid("local: a bridge publishes to one topic, or below one that ends in /#");
        }
        if (!target.inbound() && isOpenEnded(target.remote()) && !isTopic()) {
            throw Refusal.invalid("remote: it may end in # only if local is a topic filter");
        }
    }

    boolean isTopic() {
        return local.startsWith(TOPIC);
    }

    boolean isQueue() {
        return local.startsWith("queue://");
    }

    /** Whether each message's topic decides where it goes at the other broker. */
    boolean remoteVaries() {
        return isOpenEnded(target.remote());
    }

    /** The queue that an outbound bridge consumes. */
    String sourceQueue() {
        if (isTopic()) {
            return backlogQueue();
        }
        String source = Address.parse(local).name();
        return isQueue() ? source : LogGroups.queueName(source, group());
    }

    TopicFilter filter() {
        return TopicFilter.parse(local.substring(TOPIC.length()));
    }

    /** Holds what an outbound bridge's topic filter has matched, until the other broker confirms it. */
    String backlogQueue() {
        return QueueSpec.RESERVED_PREFIX + "bridge/" + name;
    }

    String group() {
        return LogGroups.BRIDGE_PREFIX + name;
    }

    /**
     * Where a received message is stored. Throws a refusal if that lies outside {@code local}.
     *
     * @param subscription the remote filter, or null if the source is a queue or a log
     */
    Address localAddress(Message received, @Nullable TopicFilter subscription) {
        if (!isTopic() || !isOpenEnded(local)) {
            return Address.parse(local);
        }
        boolean unknown = subscription != null && !(received.address() instanceof Topic);
        if (unknown && local.equals(TOPIC + "#")) {
            throw Refusal.invalid("it does not say which topic it was sent to");
        }
        Address address = Address.parse(
                unknown ? local.substring(0, local.length() - 2) : rebase(received.address(), subscription, local));
        if (!(address instanceof Topic topic) || !filter().matches(topic) || ReplyTokens.in(topic) != null) {
            throw Refusal.invalid(Text.quote(address.toString()) + " is not within " + local);
        }
        return address;
    }

    String remoteAddress(Message message) {
        return remoteVaries() ? rebase(message.address(), filter(), target.remote()) : target.remote();
    }

    private static boolean isOpenEnded(String pattern) {
        return pattern.equals("#") || pattern.endsWith("/#");
    }

    /** Puts the levels of a topic from the first wildcard of one pattern in place of the last {@code #} of another. */
    private static String rebase(Address address, @Nullable TopicFilter from, String to) {
        List<TopicFilter.Level> pattern = from == null ? List.of() : from.levels();
        long fixed = pattern.stream()
                .takeWhile(level -> level.kind() == TopicFilter.Kind.LITERAL)
                .count();
        String rest = Arrays.stream(address.name().split("/", -1))
                .skip(fixed == pattern.size() ? 0 : fixed)
                .collect(Collectors.joining("/"));
        String base = to.substring(0, to.length() - 1);
        if (rest.isEmpty()) {
            return base.isEmpty() || base.endsWith("://")
                    ? base + address.name()
                    : base.substring(0, base.length() - 1);
        }
        return base + rest;
    }

    boolean hasCrossed(Message message) {
        return Values.text(message.content().property(PATH_PROPERTY)).contains(mark);
    }

    /** Adds this bridge to the message's path. */
    Message.Builder marked(Message message) {
        String path = Values.text(message.content().property(PATH_PROPERTY));
        List<Property> annotations = new ArrayList<>(message.annotations());
        annotations.removeIf(annotation -> annotation.name().equals(PATH_PROPERTY));
        annotations.add(
                new Property(PATH_PROPERTY, path.contains(mark) ? path : path.isEmpty() ? mark : path + "," + mark));
        return message.toBuilder().annotations(annotations);
    }
}
