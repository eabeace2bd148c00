package io.crossdock.core.broker.net;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.CloseReason;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Disconnect;
import io.crossdock.api.admin.Party;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.quota.Pace;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.AttributeKey;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Admits the connections of one listener, within its limits, and records how each ends. Any thread may use it. */
public final class Gate {

    static final String CLOSED_BY_CLIENT = "the client closed the connection";
    /** The client's own address, behind a proxy. */
    static final AttributeKey<String> SOURCE = AttributeKey.valueOf(Gate.class, "source");

    /** The client's identity, once it has logged in. */
    static final AttributeKey<Known> PARTY = AttributeKey.valueOf(Gate.class, "party");

    /** A client that has logged in, and the list of its namespace. */
    record Known(Supplier<Party> party, Disconnects disconnects) {}

    private static final AttributeKey<Ending> ENDING = AttributeKey.valueOf(Gate.class, "ending");
    private static final Pattern HUNG_UP = Pattern.compile("Connection reset|Broken pipe");
    private static final Logger LOG = LoggerFactory.getLogger("io.crossdock.Connections");
    private static final int LINES_PER_SECOND = 20;

    private record Ending(CloseReason reason, String detail) {}

    final boolean proxied;
    final LongAdder receivedBytes = new LongAdder();
    final LongAdder sentBytes = new LongAdder();

    private final ListenerSettings listener;
    private final Transport transport;
    private final long maxConnections;
    private final long maxRate;
    private final List<IpSubnetFilterRule> proxies;
    private final AtomicInteger open = new AtomicInteger();
    private final Map<CloseReason, LongAdder> ended = new EnumMap<>(CloseReason.class);
    private final Pace arrivals = new Pace();
    private final Pace lines = new Pace();

    Gate(ListenerSettings listener, Settings settings, Transport transport) {
        this.listener = listener;
        this.transport = transport;
        proxied = settings.get(listener.proxyProtocol());
        maxConnections = settings.get(listener.maxConnections());
        maxRate = settings.get(listener.maxConnectionRate());
        proxies = trustedProxies(settings);

        Stream.of(CloseReason.values()).forEach(cause -> ended.put(cause, new LongAdder()));
    }

    public static List<IpSubnetFilterRule> trustedProxies(Settings settings) {
        return settings.get(SecuritySettings.PROXIES).stream().map(Gate::range).toList();
    }

    private static IpSubnetFilterRule range(String text) {
        String[] parts = text.split("/", 2);
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
        int bits = address == null ? 0 : address.getAddress().length * Byte.SIZE;
        if (address == null
                || (parts.length > 1 && (!parts[1].matches("\\d{1,3}") || Integer.parseInt(parts[1]) > bits))) {
            throw Refusal.invalid(
                    "security.trustedProxies: " + Text.quote(text) + " must look like 10.0.0.7 or 10.0.0.0/24");
        }
        return new IpSubnetFilterRule(
                address, parts.length > 1 ? Integer.parseInt(parts[1]) : bits, IpFilterRuleType.ACCEPT);
    }

    /** Call it on the channel's loop. Returns false if it refused and closed the channel. */
    boolean admit(Channel channel) {
        int count = open.incrementAndGet();
        channel.closeFuture().addListener(closed -> ended(channel));
        if (proxied
                && proxies.stream()
                        .noneMatch(range ->
                                channel.remoteAddress() instanceof InetSocketAddress peer && range.matches(peer))) {
            drop(channel, CloseReason.NO_LOGIN, "it is not among security.trustedProxies");
        } else if (maxConnections > 0 && count > maxConnections) {
            dropAtLimit(channel, listener.maxConnections());
        } else if (maxRate > 0 && arrivals.tryTake(1, (double) maxRate) > 0) {
            dropAtLimit(channel, listener.maxConnectionRate());
        } else {
            transport.awaitLogin(channel);
            return true;
        }
        return false;
    }

    /** Closes a channel at once, without telling the client why. */
    static void drop(Channel channel, CloseReason reason, String detail) {
        explain(channel, reason, detail);
        // This bypasses Vert.x's handler, which would wait for unsent output.
        ChannelHandlerContext first = channel.pipeline().firstContext();
        (first != null ? first : channel).close();
    }

    /** The operating system reports a client that has hung up only in the text of an exception. */
    static CloseReason reasonFor(Throwable failure) {
        return HUNG_UP.matcher(String.valueOf(failure.getMessage())).find() ? CloseReason.CLIENT : CloseReason.REFUSED;
    }

    /** Records why output was lost, and returns that. Anything but a client that has gone is the broker's own failure. */
    static String writeFailure(Channel channel, Throwable cause) {
        if (cause instanceof IOException) {
            explain(channel, CloseReason.CLIENT, CLOSED_BY_CLIENT);
            return CLOSED_BY_CLIENT;
        }
        String detail = "the broker could not write to it: " + cause;
        LOG.error("Closing the connection from {}: {}", remoteAddress(channel), detail);
        explain(channel, cause instanceof OutOfMemoryError ? CloseReason.MEMORY : CloseReason.REFUSED, detail);
        return detail;
    }

    /** Records why the channel is closing. Only the first call counts. */
    static void explain(Channel channel, CloseReason reason, String detail) {
        channel.attr(ENDING).setIfAbsent(new Ending(reason, detail));
    }

    static String detail(Channel channel) {
        return ending(channel).detail();
    }

    private static Ending ending(Channel channel) {
        return Objects.requireNonNullElse(channel.attr(ENDING).get(), new Ending(CloseReason.CLIENT, CLOSED_BY_CLIENT));
    }

    static String remoteAddress(Channel channel) {
        if (channel.hasAttr(SOURCE)) {
            return channel.attr(SOURCE).get();
        }
        return channel.remoteAddress() instanceof InetSocketAddress address
                ? address.getHostString() + ":" + address.getPort()
                : "unknown";
    }

    private void ended(Channel channel) {
        open.decrementAndGet();
        transport.endWait(channel);
        Ending ending = ending(channel);
        requireNonNull(ended.get(ending.reason())).increment();
        report(channel, ending);
        boolean notable = ending.reason() != CloseReason.CLIENT
                && ending.reason() != CloseReason.STOPPING
                && lines.tryTake(1, LINES_PER_SECOND) == 0;
        if (notable || LOG.isDebugEnabled()) {
            String line = "Closed the " + name() + " connection from " + remoteAddress(channel) + ": "
                    + Text.printable(ending.detail());
            if (notable) {
                LOG.info(line);
            } else {
                LOG.debug(line);
            }
        }
    }

    /** An HTTP client that hangs up or falls silent between requests is routine, and is not listed. */
    private void report(Channel channel, Ending ending) {
        boolean known = channel.hasAttr(PARTY);
        if (known
                || !listener.equals(BrokerSettings.HTTP)
                || (ending.reason() != CloseReason.CLIENT && ending.reason() != CloseReason.IDLE)) {
            Party party = known
                    ? channel.attr(PARTY).get().party().get()
                    : new Party("", transport.node, name(), "", "", remoteAddress(channel));
            String cause = ending.reason().name().toLowerCase(Locale.ROOT);
            Disconnect disconnect = new Disconnect(System.currentTimeMillis(), party, cause, ending.detail());
            (known ? channel.attr(PARTY).get().disconnects() : transport.disconnects)
                    .add(disconnect, ending.reason() == CloseReason.CLIENT);
        }
    }

    public String name() {
        return listener.name();
    }

    public int connections() {
        return open.get();
    }

    public long ended(CloseReason cause) {
        return requireNonNull(ended.get(cause)).sum();
    }

    public long receivedBytes() {
        return receivedBytes.sum();
    }

    public long sentBytes() {
        return sentBytes.sum();
    }

    private static void dropAtLimit(Channel channel, Setting<?> limit) {
        drop(channel, CloseReason.LIMIT, "the listener is at " + limit.key());
    }
}
