package io.crossdock.cluster.transport;

import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.broker.loop.EventLoop;
import io.netty.channel.Channel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.NotSslRecordException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's ports, and its calls to those of others. Every connection begins with a {@link Greeting} from each
 * end, by which they refuse strangers and agree on a version of the link.
 */
public final class Network implements Transport, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Network.class);
    private static final Pattern RESET = Pattern.compile("Connection reset|Broken pipe");
    private static final int MAX_STRANGERS = 64;
    private static final int MAX_COMPLAINTS = 100;
    private static final int HELLO_MILLIS = 5_000;

    /** Many callers want a node that is away, and each handshake is dear. */
    private static final long REDIAL_MILLIS = 100;

    private record Failed(long atMillis, Throwable why) {}

    private record Greeted(NettyPeer connection, Hello hello) {}

    public final Addresses addresses = new Addresses();
    private final Sockets sockets;
    private final LinkVersions versions;
    private final Map<String, Function<PeerConnection, PeerConnection.Listener>> services = new ConcurrentHashMap<>();
    private final Set<String> complaints = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Failed> failures = new ConcurrentHashMap<>();
    private final Semaphore strangers = new Semaphore(MAX_STRANGERS);
    private final CompletableFuture<String> removed = new CompletableFuture<>();
    private final CompletableFuture<String> superseded = new CompletableFuture<>();
    private volatile Hello self;

    public Network(Hello self, InetAddress bind, @Nullable Tls tls) {
        this(self, bind, tls, LinkVersions.CURRENT);
    }

    public Network(Hello self, InetAddress bind, @Nullable Tls tls, LinkVersions versions) {
        this.self = self;
        this.versions = versions;
        sockets = new Sockets(bind, tls);
    }

    public Hello self() {
        return self;
    }

    public void setSelf(Hello next) {
        self = next;
    }

    @Override
    public int node() {
        return self.node();
    }

    @Override
    public EventLoop loop(Purpose purpose) {
        return purpose == Purpose.RAFT ? sockets.raftLoop : sockets.linkLoop;
    }

    /** Completes if a member says that this node is one no longer. */
    public CompletableFuture<String> removed() {
        return removed;
    }

    /** Completes once this node has met a cluster that was recovered from its own, whichever of the two called. */
    public CompletableFuture<String> superseded() {
        return superseded;
    }

    private void noteSuccessor(Hello other) {
        Optional.ofNullable(self.supersededBy(other)).ifPresent(superseded::complete);
    }

    @Override
    public void serve(Purpose purpose, Function<PeerConnection, PeerConnection.Listener> service) {
        services.put(purpose.name(), service);
    }

    /** Blocks. */
    public void open(int firstPort) throws IOException {
        sockets.listen(sockets.linkLoop, firstPort, channel -> accept(sockets.linkLoop, channel));
        sockets.listen(sockets.raftLoop, firstPort + 1, channel -> accept(sockets.raftLoop, channel));
    }

    /** Blocks. The third port admits callers just as the others do. */
    public void openForHazelcast(int firstPort) throws IOException {
        sockets.listen(sockets.linkLoop, firstPort + 2, channel -> accept(sockets.linkLoop, channel));
    }

    /** Waits for the other end's greeting, on a connection that is closed unless the greeting comes in time. */
    private final class Meeting implements PeerConnection.Listener {
        final NettyPeer connection;
        final Promise<Greeting> heard = Promise.promise();

        Meeting(EventLoop loop, Channel channel, int timeoutMillis) {
            connection = new NettyPeer(channel, loop, sockets.isSecure(), this);
            Loop.Timer timer = loop.schedule(
                    timeoutMillis, () -> connection.fail(new SocketTimeoutException("there was no answer in time")));
            heard.future().onComplete(ended -> timer.cancel());
        }

        @Override
        public void received(byte[] frame) {
            try {
                heard.tryComplete(Greeting.decode(frame));
            } catch (IOException stranger) {
                connection.fail(stranger);
            }
        }

        @Override
        public void closed() {
            Throwable cause = connection.failure();
            cause = cause instanceof DecoderException && cause.getCause() != null ? cause.getCause() : cause;
            heard.tryFail(cause == null ? new ClosedChannelException() : cause);
        }
    }

    private void accept(EventLoop loop, Channel channel) {
        if (!strangers.tryAcquire()) {
            channel.close();
            return;
        }
        String from = channel.remoteAddress() instanceof InetSocketAddress remote
                ? remote.getAddress().getHostAddress()
                : "a caller that has gone";
        Meeting meeting = new Meeting(loop, channel, HELLO_MILLIS);
        sockets.answer(loop, channel, meeting.connection).onFailure(meeting.connection::fail);
        meeting.heard.future().onComplete((greeting, failure) -> {
            strangers.release();
            if (greeting != null) {
                greet(loop, meeting.connection, greeting);
            } else if (failure instanceof Greeting.Stranger || failure instanceof SSLException) {
                complain("Refused a cluster connection from " + from + ": " + explain(failure));
            } else if (failure instanceof SocketTimeoutException) {
                // A stock Hazelcast member sends too few bytes to tell it by, and then waits.
                complain("Refused a cluster connection from " + from + ": it did not greet as a node does");
            }
        });
    }

    private static String explain(Throwable failure) {
        // Netty's text for the first would hold all that the caller sent.
        return failure instanceof NotSslRecordException ? Greeting.NO_NODE : String.valueOf(failure.getMessage());
    }

    @SuppressWarnings("ReferenceEquality")
    private void greet(Loop loop, NettyPeer connection, Greeting greeting) {
        Hello me = self;
        Hello caller = greeting.hello();
        noteSuccessor(caller);
        Refusal refusal = judge(me, greeting);
        if (refusal == null && caller.isMember()) {
            addresses.heard(caller.node(), caller.address());
            failures.remove(caller.node());
        }
        connection.send(new Greeting(me, versions, refusal).encode());
        Function<PeerConnection, PeerConnection.Listener> service = services.get(caller.purpose());
        if (refusal != null || service == null || loop != loop(Purpose.valueOf(caller.purpose()))) {
            connection.close();
        } else {
            connection.agree(versions.agreeWith(greeting.versions()));
            connection.handOver(service.apply(connection));
        }
    }

    private @Nullable Refusal judge(Hello me, Greeting greeting) {
        Hello caller = greeting.hello();
        String objection = versions.agreeWith(greeting.versions()) == 0
                ? "%s speaks %s of the link, and %s speaks %s; upgrade one release at a time"
                        .formatted(caller.address(), greeting.versions(), me.address(), versions)
                : me.objection(caller);
        if (objection != null) {
            complain("Refused a node: " + objection);
            return Refusal.forbidden(objection);
        }
        if (addresses.wasRemoved(caller.node())) {
            return Refusal.gone("Node " + caller.node()
                    + " was removed from its cluster. To join again, start it with an empty data folder.");
        }
        return caller.wanted() == 0 || caller.wanted() == me.node()
                ? null
                : Refusal.notFound("node " + caller.wanted() + " is no longer at " + me.address());
    }

    /** Each text once, since callers try again and again. */
    private void complain(String text) {
        if (complaints.size() < MAX_COMPLAINTS && complaints.add(text)) {
            LOG.warn("{}", Text.printable(text));
        }
    }

    /** Who is there. It blocks. */
    public Hello probe(Endpoint address, int timeoutMillis) throws IOException {
        return Threads.await(
                sockets.linkLoop,
                2L * timeoutMillis,
                () -> dial(address, 0, Purpose.PROBE, timeoutMillis)
                        .onSuccess(greeted -> greeted.connection().close())
                        .map(Greeted::hello));
    }

    @Override
    public Future<PeerConnection> dial(int node, Purpose purpose, int timeoutMillis, PeerConnection.Listener listener) {
        Loop loop = loop(purpose);
        Failed last = failures.get(node);
        if (last != null && loop.steadyMillis() - last.atMillis() < REDIAL_MILLIS) {
            return Future.failedFuture(last.why());
        }
        Endpoint address = addresses.all().get(node);
        if (address == null) {
            return Future.failedFuture(new IOException("the address of node " + node + " is not known"));
        }
        return dial(address, node, purpose, timeoutMillis).transform((greeted, failure) -> {
            if (greeted != null) {
                greeted.connection().handOver(listener);
                return Future.succeededFuture(greeted.connection());
            }
            String text = "cannot reach node " + node + ": " + failure.getMessage();
            IOException why = failure instanceof NotThere ? new NotThere(text) : new IOException(text, failure);
            failures.put(node, new Failed(loop.steadyMillis(), why));
            return Future.failedFuture(why);
        });
    }

    /** As the other dial, to whichever node has this address. */
    public Future<PeerConnection> dial(
            Endpoint address, Purpose purpose, int timeoutMillis, PeerConnection.Listener listener) {
        return dial(address, 0, purpose, timeoutMillis).map(greeted -> {
            greeted.connection().handOver(listener);
            return greeted.connection();
        });
    }

    private Future<Greeted> dial(Endpoint address, int node, Purpose purpose, int timeoutMillis) {
        EventLoop loop = loop(purpose);
        Channel channel = sockets.newChannel();
        Meeting meeting = new Meeting(loop, channel, timeoutMillis);
        NettyPeer connection = meeting.connection;
        sockets.connect(
                        loop,
                        channel,
                        address.plus(purpose == Purpose.RAFT ? 1 : purpose == Purpose.HAZELCAST ? 2 : 0),
                        connection)
                .onSuccess(connected ->
                        connection.send(new Greeting(self.calling(node, purpose.name()), versions, null).encode()))
                .onFailure(connection::fail);
        return meeting.heard
                .future()
                .recover(failure -> Future.failedFuture(
                        isRefusedByHost(failure)
                                ? new NotThere("nothing listens at " + address)
                                : hungUp(failure)
                                        ? new NotThere("it closed the connection")
                                        : new IOException(explain(failure), failure)))
                .compose(greeting -> accepted(connection, greeting))
                .onFailure(refused -> connection.close());
    }

    /** Netty has this exception for an unreachable network and a timeout too, so only its text tells them apart. */
    private static boolean isRefusedByHost(Throwable failure) {
        return failure instanceof ConnectException
                && String.valueOf(failure.getMessage()).contains("refused");
    }

    /** A proxy in front of a node that has gone takes the connection, and then closes or resets it. */
    private static boolean hungUp(Throwable failure) {
        return failure instanceof ClosedChannelException
                || RESET.matcher(String.valueOf(failure.getMessage())).find();
    }

    private Future<Greeted> accepted(NettyPeer connection, Greeting greeting) {
        noteSuccessor(greeting.hello());
        Refusal refusal = greeting.refusal();
        if (refusal != null) {
            if (refusal.reason() == Reason.GONE) {
                removed.complete(refusal.detail());
            }
            return Future.failedFuture(
                    refusal.reason() == Reason.NOT_FOUND
                            ? new NotThere(refusal.detail())
                            : new IOException(refusal.detail()));
        }
        if (greeting.hello().isMember()) {
            addresses.heard(greeting.hello().node(), greeting.hello().address());
        }
        connection.agree(versions.agreeWith(greeting.versions()));
        return Future.succeededFuture(new Greeted(connection, greeting.hello()));
    }

    /** Blocks. */
    @Override
    public void close() {
        sockets.close();
    }
}
