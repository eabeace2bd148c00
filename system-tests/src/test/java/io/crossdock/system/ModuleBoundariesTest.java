package io.crossdock.system;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.crossdock.api.Adapter;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Adapters are found as the broker finds them, so a new one is held to these rules without being named here. */
class ModuleBoundariesTest {
    private static final String API = "io.crossdock.api..";
    private static final String CORE = "io.crossdock.core..";
    private static final JavaClasses BROKER = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.crossdock");

    static Stream<String> adapters() {
        return ServiceLoader.load(Adapter.class).stream()
                .map(adapter -> adapter.type().getPackageName() + "..");
    }

    @ParameterizedTest
    @MethodSource("adapters")
    void anAdapterUsesOnlyTheApiAndItself(String adapter) {
        noClasses()
                .that()
                .resideInAPackage(adapter)
                .should()
                .dependOnClassesThat(resideInAPackage("io.crossdock..").and(resideOutsideOfPackages(API, adapter)))
                .check(BROKER);
    }

    @ParameterizedTest
    @MethodSource("adapters")
    void anAdapterTouchesNoFile(String adapter) {
        noClasses()
                .that()
                .resideInAPackage(adapter)
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.nio\\.file\\..*|java\\.io\\.(File.*|RandomAccessFile)|.*\\.FileChannel|io\\.vertx\\.core\\.file\\..*")
                .check(BROKER);
    }

    /** Core owns the HTTP port, which adapters share, so HTTP's codec is the one that it may use. */
    @Test
    void coreUsesNoAdapterAndNoWireProtocol() {
        classes()
                .that()
                .resideInAnyPackage(API, CORE)
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(
                                API,
                                CORE,
                                "java..",
                                "javax.crypto..",
                                "javax.naming..",
                                "javax.net.ssl..",
                                "io.vertx.ext.auth..",
                                "io.micrometer..",
                                "io.vertx.core..",
                                "io.netty..",
                                "com.fasterxml.jackson..",
                                "com.networknt.schema..",
                                "org.jctools..",
                                "org.jspecify..",
                                "org.slf4j..")
                        .and(not(resideInAPackage("io.netty.handler.codec.*..")
                                .and(resideOutsideOfPackages(
                                        "io.netty.handler.codec.http..", "io.netty.handler.codec.haproxy..")))))
                .check(BROKER);
    }

    @Test
    void theApiDoesNotUseCore() {
        noClasses()
                .that()
                .resideInAPackage(API)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(CORE)
                .check(BROKER);
    }
}
