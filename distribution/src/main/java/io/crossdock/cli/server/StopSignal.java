package io.crossdock.cli.server;

import io.crossdock.cli.shell.Exit;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;

/**
 * Turns SIGTERM, SIGINT and SIGHUP into a request to stop, and a second one into an exit. A shutdown hook would do the
 * same, but the process would then end with a status that reads as a failure.
 */
final class StopSignal {
    private final CompletableFuture<Void> requested = new CompletableFuture<>();

    private StopSignal() {}

    /** Uses reflection, since javac's warning about sun.misc.Signal cannot be turned off. The JDK supports the class. */
    static StopSignal install() {
        StopSignal stop = new StopSignal();
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Runnable received = stop::received;
            MethodHandle run =
                    MethodHandles.publicLookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
            Object proxy = MethodHandleProxies.asInterfaceInstance(
                    handler, MethodHandles.dropArguments(run.bindTo(received), 0, signal));
            for (String name : List.of("TERM", "INT", "HUP")) {
                signal.getMethod("handle", signal, handler)
                        .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
            }
        } catch (ReflectiveOperationException e) {
            LoggerFactory.getLogger(StopSignal.class).warn("A signal may end this JVM without a clean stop", e);
        }
        return stop;
    }

    CompletableFuture<Void> requested() {
        return requested;
    }

    private void received() {
        if (!requested.complete(null)) {
            Runtime.getRuntime().halt(Exit.FAILED.code());
        }
    }
}
