package io.crossdock.amqp.v091.session;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.message.Outbound;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.QueueMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a channel's commands one at a time. Publishes and acknowledgements run at once. Any other command first waits
 * for what the channel has sent to be stored, so that it sees the effect; later commands wait behind it.
 */
final class Channel {
    /** The heap that an idle channel takes. */
    static final int HEAP_BYTES = 600;

    private static final int COMMAND_OVERHEAD_BYTES = 512;
    private static final Future<Void> DONE = Future.succeededFuture();

    private record Command(MethodType type, int sizeBytes, Supplier<Future<?>> action) {}

    final ClientConnection owner;
    final Session session;
    final VirtualHost host;
    final Deliveries deliveries;
    final QueueMethods queues;
    final Consuming consuming;
    final Publishing publishing;

    @Nullable
    ChannelTransaction transaction;

    private final int number;
    private final ArrayDeque<Command> waiting = new ArrayDeque<>(0);
    private @Nullable Publication arriving;
    private final Promise<Void> ended = Promise.promise();
    private boolean open = true;
    private Future<?> running = DONE;
    private int unstored;
    private boolean advancing;

    Channel(ClientConnection owner, int number, VirtualHost host) {
        this.owner = owner;
        this.number = number;
        this.host = host;
        this.session = owner.handshake.session();
        this.deliveries = new Deliveries(this);
        this.queues = new QueueMethods(session, host, owner.exclusiveQueues);
        this.consuming = new Consuming(this);
        this.publishing = new Publishing(this);
    }

    boolean isOpen() {
        return open;
    }

    /** Whether a command that it has taken has yet to finish. */
    boolean isBusy() {
        return open && (unstored > 0 || !running.isComplete() || !waiting.isEmpty());
    }

    /** Takes a method, or else the payload of a content frame. */
    void take(int frameType, @Nullable Method method, ByteBuf payload) {
        if (!isOpen()) {
            if (method != null) {
                takeWhileClosing(method.type());
            }
            return;
        }
        try {
            if (method == null) {
                takeContent(frameType, payload);
            } else if (arriving != null) {
                throw ReplyCode.UNEXPECTED_FRAME.error("expected the content of basic.publish, not "
                        + method.type().label());
            } else if (method.type() == MethodType.BASIC_PUBLISH) {
                arriving = new Publication(this, method);
            } else {
                submit(new Command(method.type(), payload.writerIndex(), () -> run(method)));
            }
        } catch (AmqpError | Refusal error) {
            fail(error, method == null ? MethodType.BASIC_PUBLISH : method.type());
        }
    }

    private void takeWhileClosing(MethodType type) {
        if (type == MethodType.CHANNEL_CLOSE) {
            owner.frames.method(number, MethodType.CHANNEL_CLOSE_OK.with());
        } else if (type == MethodType.CHANNEL_CLOSE_OK) {
            owner.forget(number);
        }
    }

    private void takeContent(int frameType, ByteBuf payload) {
        Publication publication = arriving;
        if (publication == null) {
            throw ReplyCode.UNEXPECTED_FRAME.error("expected a method frame, not content");
        }
        if (publication.add(frameType, payload)) {
            arriving = null;
            submit(new Command(MethodType.BASIC_PUBLISH, publication.sizeBytes(), () -> {
                publishing.publish(publication);
                return DONE;
            }));
            // Its charge is released only now, so that the memory budget never misses it.
            publication.abandon();
        }
    }

    private void submit(Command command) {
        if (waiting.isEmpty() && mayStart(command)) {
            start(command);
        } else {
            waiting.add(command);
            owner.addWaiting((long) command.sizeBytes() + COMMAND_OVERHEAD_BYTES);
        }
    }

    private boolean mayStart(Command command) {
        return running.isComplete()
                && switch (command.type()) {
                    case BASIC_PUBLISH, BASIC_ACK, BASIC_NACK, BASIC_REJECT -> true;
                    default -> unstored == 0;
                };
    }

    private void start(Command command) {
        try {
            running = command.action().get();
            if (!running.succeeded()) {
                running.onComplete(result -> {
                    if (result.failed()) {
                        fail(result.cause(), command.type());
                    }
                    advance();
                });
            }
        } catch (AmqpError | Refusal error) {
            fail(error, command.type());
        }
    }

    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            while (!waiting.isEmpty() && (mayStart(waiting.element()) || !isOpen())) {
                Command command = waiting.remove();
                if (isOpen()) {
                    start(command);
                }
                owner.addWaiting(-((long) command.sizeBytes() + COMMAND_OVERHEAD_BYTES));
            }
        } finally {
            advancing = false;
        }
    }

    /** Counts a write whose effect the next command must see. */
    void storing() {
        unstored++;
    }

    void stored() {
        if (--unstored == 0) {
            advance();
        }
    }

    private Future<?> run(Method method) {
        return switch (method.type()) {
            case BASIC_ACK, BASIC_NACK, BASIC_REJECT -> {
                deliveries.settle(method);
                yield DONE;
            }
            case BASIC_QOS -> answer(method, deliveries.limit(method), MethodType.BASIC_QOS_OK);
            case BASIC_RECOVER -> answer(method, deliveries.recover(method), MethodType.BASIC_RECOVER_OK);
            case BASIC_RECOVER_ASYNC -> deliveries.recover(method);
            case BASIC_CONSUME -> consuming.consume(method);
            case BASIC_CANCEL -> {
                String tag = method.text("consumer");
                yield answer(method, consuming.cancel(tag).map(done -> MethodType.BASIC_CANCEL_OK.with(tag)));
            }
            case BASIC_GET -> consuming.get(method);
            case EXCHANGE_DECLARE -> answer(method, exchanges().declare(method), MethodType.EXCHANGE_DECLARE_OK);
            case EXCHANGE_DELETE -> answer(method, exchanges().delete(method), MethodType.EXCHANGE_DELETE_OK);
            case EXCHANGE_BIND -> answer(method, exchanges().bindExchange(method, true), MethodType.EXCHANGE_BIND_OK);
            case EXCHANGE_UNBIND ->
                answer(method, exchanges().bindExchange(method, false), MethodType.EXCHANGE_UNBIND_OK);
            case QUEUE_BIND -> answer(method, queues.bind(method, true), MethodType.QUEUE_BIND_OK);
            case QUEUE_UNBIND -> answer(method, queues.bind(method, false), MethodType.QUEUE_UNBIND_OK);
            case QUEUE_DECLARE -> answer(method, queues.declare(method));
            case QUEUE_PURGE -> answer(method, queues.purge(method));
            case QUEUE_DELETE -> answer(method, queues.delete(method));
            case CONFIRM_SELECT -> answer(method, publishing.selectConfirms(), MethodType.CONFIRM_SELECT_OK);
            case TX_SELECT -> answer(method, publishing.selectTransactions(), MethodType.TX_SELECT_OK);
            case TX_COMMIT -> answer(method, requireTransaction().commit(), MethodType.TX_COMMIT_OK);
            case TX_ROLLBACK -> answer(method, requireTransaction().rollback(), MethodType.TX_ROLLBACK_OK);
            case ACCESS_REQUEST -> answer(method, Future.succeededFuture(MethodType.ACCESS_REQUEST_OK.with(1)));
            case CHANNEL_FLOW -> answer(method, flow(method.flag("active")));
            case CHANNEL_CLOSE -> close();
            case CHANNEL_OPEN -> throw ReplyCode.CHANNEL_ERROR.error("channel " + number + " is already open");
            default ->
                throw ReplyCode.COMMAND_INVALID.error(
                        "a client cannot send " + method.type().label() + " on a channel");
        };
    }

    private Future<Void> close() {
        publishing.flushConfirms();
        return release().andThen(done -> {
            owner.forget(number);
            owner.frames.method(number, MethodType.CHANNEL_CLOSE_OK.with());
        });
    }

    private static Future<Method> flow(boolean active) {
        if (!active) {
            throw ReplyCode.NOT_IMPLEMENTED.error(
                    "channel.flow with active=false; use basic.qos or cancel the consumer");
        }
        return Future.succeededFuture(MethodType.CHANNEL_FLOW_OK.with(true));
    }

    private ExchangeMethods exchanges() {
        return new ExchangeMethods(session, host);
    }

    private ChannelTransaction requireTransaction() {
        if (transaction == null) {
            throw ReplyCode.PRECONDITION_FAILED.error("channel is not transactional; send tx.select first");
        }
        return transaction;
    }

    private Future<?> answer(Method request, Future<?> work, MethodType ok) {
        return answer(request, work.map(done -> ok.with()));
    }

    Future<?> answer(Method request, Future<Method> reply) {
        return reply.andThen(result -> {
            if (result.succeeded() && !request.flag("noWait")) {
                send(result.result());
            }
        });
    }

    void send(Method method) {
        if (isOpen()) {
            owner.frames.method(number, method);
            owner.answered(COMMAND_OVERHEAD_BYTES);
        }
    }

    void send(Method method, Outbound content) {
        if (isOpen()) {
            owner.frames.method(number, method);
            owner.frames.content(number, content.properties(), content.body(), content.bodyOffset());
            if (method.type() != MethodType.BASIC_DELIVER) {
                owner.answered(COMMAND_OVERHEAD_BYTES + content.body().length);
            }
        }
    }

    void fail(Throwable failure, MethodType cause) {
        AmqpError error = AmqpError.from(failure);
        if (isOpen() && error.code.closesConnection()) {
            owner.fail(error, cause);
            release();
        } else if (isOpen()) {
            publishing.flushConfirms();
            boolean closeWaits = waiting.stream().anyMatch(command -> command.type() == MethodType.CHANNEL_CLOSE);
            send(error.asClose(MethodType.CHANNEL_CLOSE, cause));
            if (closeWaits) {
                send(MethodType.CHANNEL_CLOSE_OK.with());
            }
            release();
        }
    }

    /** Releases the channel once the waiting commands have run. */
    Future<Void> finish() {
        if (isOpen()) {
            submit(new Command(MethodType.CHANNEL_CLOSE, 0, this::release));
        }
        return ended.future();
    }

    /** Drops what waits, returns the unacknowledged messages to their queues, and ends the consumers. */
    Future<Void> release() {
        if (open) {
            open = false;
            if (arriving != null) {
                arriving.abandon();
                arriving = null;
            }
            if (transaction != null) {
                transaction.rollback();
            }
            consuming.release().onComplete(done -> ended.complete());
            advance();
        }
        return ended.future();
    }
}
