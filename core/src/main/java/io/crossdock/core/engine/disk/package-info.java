/** The data folder, behind an interface that tests replace with a disk that fails. Every call blocks. */
@NullMarked
package io.crossdock.core.engine.disk;

import org.jspecify.annotations.NullMarked;
