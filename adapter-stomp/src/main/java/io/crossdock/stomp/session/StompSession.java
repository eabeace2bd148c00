package io.crossdock.stomp.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.Transaction;
import io.crossdock.api.kit.InputGate;
import io.crossdock.api.kit.PendingSends;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.message.Inbound;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Acts on the frames of a connection that has logged in. */
final class StompSession {
    private static final int TRANSACTION_BYTES = 500;

    /** Receipts for frames that store nothing can pile up behind a SEND that waits for room. */
    private static final int MAX_OWED_RECEIPTS = 50_000;

    /** Its acknowledgements are made at the commit, so after an abort their messages are still the client's to settle. */
    private record Open(Transaction work, List<Consumer<Transaction>> acknowledgements) {}

    private final Peer peer;
    private final PendingSends sends;
    private final Receipts receipts;
    private final Addresses addresses;
    private final Subscriptions subscriptions;
    private final Map<String, Open> transactions = new HashMap<>();
    private boolean leaving;

    StompSession(Peer peer, InputGate gate) {
        this.peer = peer;
        sends = new PendingSends(peer.broker(), gate::updateSoon);
        receipts = new Receipts(peer);
        addresses = new Addresses(peer.broker());
        subscriptions = new Subscriptions(peer, addresses);
    }

    /** The next frame waits for the result. It may throw a refusal. */
    Future<?> handle(Frame frame) {
        String receipt = frame.header("receipt");
        if (leaving) {
            return Futures.done();
        } else if (receipts.waiting() > MAX_OWED_RECEIPTS) {
            throw Refusal.busy("more than " + MAX_OWED_RECEIPTS + " receipts are owed");
        }
        switch (frame.command()) {
            case "SEND" -> {
                Future<?> prepared = prepare(frame);
                return prepared.succeeded() ? send(frame) : prepared.compose(ready -> send(frame));
            }
            case "SUBSCRIBE" -> {
                return sends.arrived()
                        .compose(arrived -> subscriptions.add(frame))
                        .onSuccess(subscription -> {
                            receipts.after(Futures.done(), receipt, null);
                            subscription.start();
                        });
            }
            case "UNSUBSCRIBE" -> {
                return subscriptions.remove(frame).onSuccess(removed -> receipts.after(Futures.done(), receipt, null));
            }
            case "ACK", "NACK" -> receipts.after(acknowledge(frame), receipt, null);
            case "BEGIN" -> receipts.after(begin(frame.required("transaction")), receipt, null);
            case "COMMIT", "ABORT" -> receipts.after(finish(frame), receipt, null);
            case "DISCONNECT" -> disconnect(receipt);
            default -> throw Refusal.invalid("the connection is open already");
        }
        return Futures.done();
    }

    /** Makes the temporary destinations and the queue that a SEND is the first to name. */
    private Future<?> prepare(Frame frame) {
        Future<?> ready = addresses.prepare(frame);
        String replyTo = frame.header("reply-to");
        return replyTo == null || !replyTo.startsWith("/temp-")
                ? ready
                : ready.compose(made -> subscriptions.awaitReplies(replyTo));
    }

    private Future<?> send(Frame frame) {
        List<Address> targets = addresses.targets(frame.required("destination"));
        Message first = Inbound.message(
                frame,
                targets.get(0),
                addresses.replyAddress(frame.header("reply-to")),
                peer.broker().loop().nowMillis());
        List<Message> copies = targets.size() == 1
                ? List.of(first)
                : targets.stream()
                        .map(to -> first.toBuilder().address(to).build())
                        .toList();
        Open transaction = transactionOf(frame);
        if (transaction == null) {
            sends.publish(copies, null, receipts.ofSend(frame.header("receipt")));
        } else {
            copies.forEach(transaction.work()::publish);
            receipts.after(Futures.done(), frame.header("receipt"), null);
        }
        return Futures.done();
    }

    private Future<?> acknowledge(Frame frame) {
        Settlement settlement = frame.command().equals("ACK")
                ? Settlement.ACCEPT
                : "false".equalsIgnoreCase(frame.header("requeue"))
                        ? Settlement.reject("its consumer sent NACK")
                        : Settlement.FAIL;
        String id = frame.required("id", "message-id");
        Open transaction = transactionOf(frame);
        StompSubscription subscription = subscriptions.holderOf(id);
        if (subscription == null) {
            if (transaction != null || frame.header("receipt") != null) {
                throw Refusal.gone("the message " + Text.quote(id) + " went back when its subscription ended");
            }
            return Futures.done();
        } else if (transaction == null) {
            return subscription.settle(Subscriptions.numberIn(id), settlement, frame.header("receipt") != null);
        }
        subscription.settleLater(Subscriptions.numberIn(id), settlement).ifPresent(transaction.acknowledgements()::add);
        return Futures.done();
    }

    private @Nullable Open transactionOf(Frame frame) {
        String name = frame.header("transaction");
        Open open = name == null ? null : transactions.get(name);
        if (name != null && open == null) {
            throw Refusal.notFound("the transaction " + Text.quote(name) + " has not begun");
        }
        return open;
    }

    private Future<?> begin(String name) {
        if (transactions.containsKey(name)) {
            throw Refusal.conflict("the transaction " + Text.quote(name) + " has begun already");
        }
        peer.broker().memory().holdState("transaction", TRANSACTION_BYTES + 2L * name.length());
        transactions.put(name, new Open(peer.broker().begin(), new ArrayList<>()));
        return Futures.done();
    }

    private Future<?> finish(Frame frame) {
        String name = frame.required("transaction");
        Open open = requireNonNull(transactionOf(frame));
        transactions.remove(name);
        peer.broker().memory().holdState("transaction", -TRANSACTION_BYTES - 2L * name.length());
        if (frame.command().equals("ABORT")) {
            return open.work().rollback(null);
        }
        open.acknowledgements().forEach(acknowledgement -> acknowledgement.accept(open.work()));
        return open.work().commit();
    }

    /** The receipt comes last, so that the client can at once connect again under its id. */
    private void disconnect(@Nullable String receipt) {
        leaving = true;
        receipts.after(
                subscriptions.close(false),
                null,
                () -> peer.broker().close().onComplete(closed -> {
                    if (receipt != null) {
                        peer.out().write("RECEIPT", "receipt-id", receipt);
                    }
                    peer.out().socket().close(CloseReason.CLIENT, "the client disconnected");
                }));
    }

    boolean isFull() {
        return sends.isFull();
    }

    void writable() {
        subscriptions.writable();
    }

    boolean owesAnswers() {
        return receipts.waiting() > 0;
    }

    Future<?> end(boolean brokerStopping) {
        return subscriptions
                .close(!brokerStopping)
                .transform(closed -> peer.broker().close());
    }
}
