//! Skills, plugins and packages, as folders or archives.
