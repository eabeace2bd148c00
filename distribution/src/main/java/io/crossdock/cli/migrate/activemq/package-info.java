/** Reads ActiveMQ Classic into a plan. */
@NullMarked
package io.crossdock.cli.migrate.activemq;

import org.jspecify.annotations.NullMarked;
