package io.crossdock.junit;

import io.crossdock.embed.Crossdock;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Runs a broker for a test class, and passes it to each parameter of the type {@link Crossdock}. Name it in {@code
 * ExtendWith}, or register it in a static field. In a field that is not static, it runs a new broker for each test.
 */
public final class CrossdockExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    private final Crossdock.Builder builder;
    private @Nullable Crossdock broker;
    /** The class or test that started it. Nested classes share it. */
    private String owner = "";

    public CrossdockExtension() {
        this(Crossdock.builder());
    }

    public CrossdockExtension(Crossdock.Builder builder) {
        this.builder = builder;
    }

    public synchronized Crossdock broker() {
        if (broker == null) {
            throw new IllegalStateException("the broker runs only while its tests do");
        }
        return broker;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        start(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        start(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stop(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        stop(context);
    }

    private synchronized void start(ExtensionContext context) {
        if (broker == null) {
            broker = builder.start();
            owner = context.getUniqueId();
        }
    }

    private synchronized void stop(ExtensionContext context) {
        Crossdock running = broker;
        if (running != null && owner.equals(context.getUniqueId())) {
            broker = null;
            running.close();
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Crossdock.class;
    }

    @Override
    public Crossdock resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return broker();
    }
}
