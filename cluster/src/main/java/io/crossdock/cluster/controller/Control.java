package io.crossdock.cluster.controller;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.transport.Requests;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends and answers {@link Request}s, on the transport's loop. A request fails with the other node's refusal, or with an
 * IOException if no answer comes in time. The methods that take a loop answer on it; the others block.
 */
public final class Control {
    private static final Codec CODEC = RequestTypes.CODEC;

    /** Answers for this node, once it is a member. It is called on the transport's loop, and must not block. */
    public interface Local {
        Request.Report report();

        /** The id of the controller, which is the leader of the definitions, or zero if none is known. */
        int controllerNode();

        /** The future may complete on any thread. */
        Future<?> runOnController(Request.ToController<?> request);
    }

    private final Transport transport;
    private final Loop loop;
    private final Requests requests;
    private final int timeoutMillis;
    private volatile @Nullable Local local;

    public Control(Transport transport, int timeoutMillis) {
        this.transport = transport;
        this.timeoutMillis = timeoutMillis;
        loop = transport.loop(Transport.Purpose.CONTROL);
        requests = new Requests(transport, Transport.Purpose.CONTROL, timeoutMillis);
        Requests.serve(transport, Transport.Purpose.CONTROL, this::reply);
    }

    /** This node's id. */
    public int node() {
        return transport.node();
    }

    /** The loop on which it talks to the others, which no client's work holds up. */
    public Loop loop() {
        return loop;
    }

    public int timeoutMillis() {
        return timeoutMillis;
    }

    public void setLocal(@Nullable Local side) {
        local = side;
    }

    public <T> Future<T> ask(Loop from, int node, Request<T> request) {
        return Calls.ask(from, loop, () -> send(node, request));
    }

    public <T> Future<T> askController(Loop from, Request.ToController<T> request) {
        return Calls.ask(from, loop, () -> sendToController(request));
    }

    /** Gives the node's report, or nothing if the node does not answer. */
    public Future<Optional<Request.Report>> inspect(Loop from, int node) {
        return ask(from, node, new Request.Inspect()).map(Optional::of).otherwise(Optional.empty());
    }

    public <T> T ask(int node, Request<T> request) throws IOException {
        return Threads.await(loop, 2L * timeoutMillis, () -> send(node, request));
    }

    public <T> T askController(Request.ToController<T> request) throws IOException {
        return Threads.await(loop, 2L * timeoutMillis, () -> sendToController(request));
    }

    public Optional<Request.Report> inspect(int node) {
        try {
            return Optional.of(ask(node, new Request.Inspect()));
        } catch (IOException | Refusal silent) {
            return Optional.empty();
        }
    }

    @SuppressWarnings("unchecked") // A request's type names that of its answer.
    private <T> Future<T> send(int node, Request<T> request) {
        return (Future<T>) inTime(() -> node == transport.node()
                ? answer(request)
                : requests.ask(node, encode(request)).compose(bytes -> {
                    Request.Reply reply = CODEC.read(bytes, Request.Reply.class);
                    return reply.refusal() == null
                            ? Future.succeededFuture(reply.value())
                            : Future.failedFuture(reply.refusal());
                }));
    }

    private <T> Future<T> sendToController(Request.ToController<T> request) {
        Local side = local;
        int node = side == null ? 0 : side.controllerNode();
        return node != 0
                ? send(node, request)
                : Future.failedFuture(
                        new IOException("no node leads the definitions, so a majority may be out of reach"));
    }

    /** Brings the result back to the loop. */
    private Future<?> inTime(Supplier<Future<?>> work) {
        Promise<Object> result = Promise.promise();
        Loop.Timer timer =
                loop.schedule(timeoutMillis, () -> result.tryFail(new IOException("there was no answer in time")));
        Calls.attempt(() -> work.get().map(Object.class::cast))
                .onComplete((value, failure) -> loop.execute(() -> {
                    timer.cancel();
                    if (failure == null) {
                        result.tryComplete(value);
                    } else {
                        result.tryFail(failure);
                    }
                }));
        return result.future();
    }

    private Future<ByteBuf> reply(ByteBuf question) {
        return inTime(() -> answer(CODEC.read(question, Request.class)))
                .map(value -> encode(new Request.Reply(value, null)))
                .otherwise(failure -> encode(new Request.Reply(
                        null,
                        failure instanceof IOException
                                ? Refusal.unavailable(String.valueOf(failure.getMessage()))
                                : Refusal.from(failure))));
    }

    private static ByteBuf encode(Object value) {
        return Unpooled.wrappedBuffer(CODEC.encode(value));
    }

    private Future<?> answer(Request<?> request) {
        if (request instanceof Request.CallBack back) {
            return inspect(loop, back.node()).map(Optional::isPresent);
        }
        Local side = local;
        if (side == null) {
            return Future.failedFuture(new IOException("the node is starting"));
        } else if (request instanceof Request.ToController<?> forController) {
            return side.runOnController(forController);
        }
        return request instanceof Request.Relay<?> relay
                ? sendToController(relay.request())
                : Future.succeededFuture(side.report());
    }
}
