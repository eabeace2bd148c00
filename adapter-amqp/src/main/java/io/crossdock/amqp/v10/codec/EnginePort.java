package io.crossdock.amqp.v10.codec;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBuffer;
import org.apache.qpid.protonj2.engine.AMQPPerformativeEnvelopePool;
import org.apache.qpid.protonj2.engine.Engine;
import org.apache.qpid.protonj2.engine.EngineHandler;
import org.apache.qpid.protonj2.engine.EngineHandlerContext;
import org.apache.qpid.protonj2.engine.HeaderEnvelope;
import org.apache.qpid.protonj2.engine.IncomingAMQPEnvelope;
import org.apache.qpid.protonj2.engine.OutgoingAMQPEnvelope;
import org.apache.qpid.protonj2.engine.impl.ProtonConstants;
import org.apache.qpid.protonj2.engine.impl.ProtonEngine;
import org.apache.qpid.protonj2.engine.impl.ProtonPerformativeHandler;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Performative;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * A protonj2 engine with performatives in and performatives out. It stands in for the engine's own codec stages, which
 * copy each payload several times and swallow what a callback throws, and it makes up for what the engine cannot do.
 */
public final class EnginePort implements EngineHandler {
    private final Engine engine = new ProtonEngine();
    private final AMQPPerformativeEnvelopePool<IncomingAMQPEnvelope> envelopes =
            AMQPPerformativeEnvelopePool.incomingEnvelopePool();
    private final FrameWriter out;
    private @Nullable EngineHandlerContext context;
    private @Nullable Consumer<Flow> nextFlow;
    private boolean muted;
    private long attaches;
    private long lastAttachedHandle;

    public EnginePort(FrameWriter out) {
        this.out = out;
    }

    /** Starts the engine as if it had just exchanged protocol headers. */
    public Engine start() {
        engine.pipeline()
                .addLast(ProtonConstants.AMQP_PERFORMATIVE_HANDLER, new ProtonPerformativeHandler())
                .addLast("crossdock", this);
        // A message is bounded by its bytes, however small its frames are.
        engine.configuration().setMaxTransfersPerDelivery(Integer.MAX_VALUE);
        engine.start();
        requireNonNull(context).fireRead(HeaderEnvelope.AMQP_HEADER_ENVELOPE);
        return engine;
    }

    public void feed(int channel, Performative performative) {
        feed(channel, performative, null);
    }

    public void feed(int channel, Performative performative, @Nullable ProtonBuffer payload) {
        requireNonNull(context).fireRead(envelopes.take(performative, channel, payload));
    }

    /** The engine takes two links of one name for one link, so each gets a number that the client never sees. */
    public void feedAttach(int channel, Attach attach) {
        feed(channel, attach.copy().setName(attaches++ + ":" + attach.getName()));
    }

    /** The engine answers an echo only for a session. This has it do so, and adds a link's state to the answer. */
    public void echo(int channel, Flow sessionFlow, Consumer<Flow> linkState) {
        nextFlow = linkState;
        feed(channel, sessionFlow.copy().setEcho(true));
    }

    /** The handle in the attach frame that was just sent, which the engine keeps to itself. */
    public long lastAttachedHandle() {
        return lastAttachedHandle;
    }

    /** Changes the engine's state without telling the client. */
    public void silently(Runnable change) {
        muted = true;
        try {
            change.run();
        } finally {
            muted = false;
        }
    }

    @Override
    public void handlerAdded(EngineHandlerContext added) {
        context = added;
    }

    @Override
    public void handleWrite(EngineHandlerContext unused, HeaderEnvelope header) {
        // The handshake has already sent the header.
    }

    @Override
    public void handleWrite(EngineHandlerContext unused, OutgoingAMQPEnvelope envelope) {
        if (!muted) {
            write(envelope.getChannel(), envelope.getBody(), envelope.getPayload());
        }
        envelope.handleOutgoingFrameWriteComplete();
    }

    private void write(int channel, Performative performative, @Nullable ProtonBuffer payload) {
        if (performative instanceof Transfer transfer && payload instanceof ProtonByteArrayBuffer bytes) {
            out.transfer(channel, transfer, bytes);
        } else if (performative instanceof Attach attach) {
            lastAttachedHandle = attach.getHandle();
            String numbered = attach.getName();
            out.write(channel, attach.copy().setName(numbered.substring(numbered.indexOf(':') + 1)));
        } else {
            if (nextFlow != null && performative instanceof Flow flow) {
                nextFlow.accept(flow);
                nextFlow = null;
            }
            out.write(channel, performative);
        }
    }
}
