package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.api.Futures;
import io.vertx.core.Future;
import org.apache.qpid.protonj2.engine.Link;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.jspecify.annotations.Nullable;

/** The life of a link: attaching, open, then released, which happens once, whichever side or parent ends it. */
abstract class AmqpLink {
    final Peer peer;
    private final Link<?> endpoint;
    private long localHandle;
    private boolean open;
    private @Nullable Future<Void> released;

    AmqpLink(Peer peer, Link<?> endpoint) {
        this.peer = peer;
        this.endpoint = endpoint;
    }

    /** Finds or makes the link's node, and sets the broker's terminus only if that succeeds. May throw a refusal. */
    abstract Future<?> connect();

    /** Releases whatever {@link #connect} took, even if that failed half way. */
    abstract Future<Void> disconnect(Ending ending);

    /** Resumes what was waiting for the attach, for the socket or for the broker. */
    abstract void resume();

    /** Takes a flow frame, and returns whether it must be answered now. */
    abstract boolean flow(Flow flow, Runnable feedEngine);

    /** Puts the link's state in a flow frame. */
    abstract void describe(Flow flow);

    /** Settles every delivery in the engine, whose session would otherwise keep them for as long as it lasts. */
    abstract void settleAll();

    /** The handle by which the broker's frames name this link. */
    final long localHandle() {
        return localHandle;
    }

    final boolean isOpen() {
        return open;
    }

    final void attach() {
        peer.connection().await(Futures.attempt(this::connect), result -> {
            endpoint.open();
            localHandle = peer.connection().port().lastAttachedHandle();
            open = true;
            if (result.succeeded()) {
                resume();
            } else {
                fail(Errors.of(result.cause()));
            }
        });
    }

    final void detach(Detach detach, Runnable feedEngine) {
        boolean answered = !open;
        forgetDeliveries();
        feedEngine.run();
        Ending orderly = detach.getClosed() ? Ending.LINK_CLOSED : Ending.ORDERLY;
        peer.connection().await(release(detach.getError() == null ? orderly : Ending.ABRUPT), result -> {
            if (answered) {
                return;
            }
            if (result.failed()) {
                endpoint.setCondition(Errors.of(result.cause()));
            }
            if (detach.getClosed()) {
                endpoint.close();
            } else {
                endpoint.detach();
            }
        });
    }

    /** Closes the link from the broker's side. */
    final void fail(ErrorCondition error) {
        if (open) {
            forgetDeliveries();
            peer.connection().finishFirst(release(Ending.ABRUPT));
            endpoint.setCondition(error);
            endpoint.close();
        }
    }

    final Future<Void> release(Ending ending) {
        open = false;
        if (released == null) {
            released = disconnect(ending);
        }
        return released;
    }

    private void forgetDeliveries() {
        if (open) {
            peer.connection().port().silently(this::settleAll);
        }
    }
}
