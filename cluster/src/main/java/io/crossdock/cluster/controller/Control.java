package io.crossdock.cluster.controller;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Requests;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sends and answers {@link Request}s, from any thread. Sending blocks, and throws the other node's refusal. */
public final class Control {
    private static final Codec CODEC = RequestTypes.CODEC;

    /** Answers for this node, once it is a member. */
    public interface Local {
        Request.Report report();

        /** The id of the controller, which is the leader of the definitions, or zero if none is known. */
        int controllerNode();

        Object runOnController(Request.ToController<?> request) throws IOException;
    }

    private final Network network;
    private final Requests requests;
    private final int timeoutMillis;
    private volatile @Nullable Local local;

    public Control(Network network, int timeoutMillis) {
        this.network = network;
        this.timeoutMillis = timeoutMillis;
        requests = new Requests(network, Network.Purpose.CONTROL, this::reply);
    }

    public int timeoutMillis() {
        return timeoutMillis;
    }

    public void setLocal(@Nullable Local side) {
        local = side;
    }

    @SuppressWarnings("unchecked") // A request's type names that of its answer.
    public <T> T ask(int node, Request<T> request) throws IOException {
        if (node == network.self().node()) {
            return (T) answer(request);
        }
        Request.Reply reply =
                CODEC.decode(requests.ask(node, CODEC.encode(request), timeoutMillis), Request.Reply.class);
        if (reply.refusal() != null) {
            throw reply.refusal();
        }
        return (T) requireNonNull(reply.value());
    }

    public <T> T askController(Request.ToController<T> request) throws IOException {
        int node = requireLocal().controllerNode();
        if (node == 0) {
            throw new IOException("no node leads the definitions, so a majority may be out of reach");
        }
        return ask(node, request);
    }

    /** Returns the node's report, or nothing if the node does not answer. */
    public Optional<Request.Report> inspect(int node) {
        try {
            return Optional.of(ask(node, new Request.Inspect()));
        } catch (IOException | Refusal silent) {
            return Optional.empty();
        }
    }

    private byte[] reply(byte[] question) {
        try {
            return CODEC.encode(new Request.Reply(answer(CODEC.decode(question, Request.class)), null));
        } catch (IOException e) {
            return CODEC.encode(new Request.Reply(null, Refusal.unavailable(String.valueOf(e.getMessage()))));
        } catch (RuntimeException e) {
            return CODEC.encode(new Request.Reply(null, Refusal.from(e)));
        }
    }

    private Object answer(Request<?> request) throws IOException {
        if (request instanceof Request.ToController<?> forController) {
            return requireLocal().runOnController(forController);
        } else if (request instanceof Request.Relay<?> relay) {
            return askController(relay.request());
        } else if (request instanceof Request.CallBack back) {
            return inspect(back.node()).isPresent();
        }
        return requireLocal().report();
    }

    private Local requireLocal() throws IOException {
        Local side = local;
        if (side == null) {
            throw new IOException(network.self().address() + " is starting");
        }
        return side;
    }
}
