# For RHEL 9 with EPEL. Everything but the module file goes under /opt, so the system's papi and libpfm stay as they are.
%global home /opt/countwise
%global modules /usr/share/modulefiles
%{!?papi_version: %global papi_version 7.2.0}

# Or dnf would take this package for the system's libraries.
%global __provides_exclude_from ^%{home}/.*$
%global __requires_exclude ^lib(papi|pfm|countwise)\\.so
# The run path is what finds these libraries and not the system's.
%global __brp_check_rpaths %{nil}
# The static libraries must suit any compiler.
%global _lto_cflags %{nil}

Name:           countwise
Version:        0.3.0
Release:        1%{?dist}
Summary:        PAPI with CPU counters that give the status of every value
License:        BSD-3-Clause AND MIT
Source0:        countwise-%{version}.tar.gz
Source1:        papi-%{papi_version}.tar.gz

BuildRequires:  gcc-c++ >= 11, gcc-gfortran, make, perl-interpreter, pkgconf-pkg-config
BuildRequires:  hwloc-devel >= 2.1, elfutils-devel, fmt-devel, json-devel, cli11-devel
Recommends:     environment(modules)
Provides:       bundled(papi) = %{papi_version}
Provides:       bundled(libpfm)

%description
countwise is a PAPI component for CPU counters, and a command. It fits a request onto the counters that are
free, and says of every value how it was obtained. This package has its own PAPI %{papi_version} and libpfm4,
in %{home}. "module load countwise" selects them.

%prep
%setup -q

%build
%set_build_flags
mkdir -p build/rpm
cd build/rpm
../../configure --prefix=%{home} --libdir=%{home}/lib --with-papi-source=%{SOURCE1} --with-elfutils \
  %{?configure_options}
%make_build

%install
%make_install -C build/rpm
install -D -m 644 build/rpm/packaging/%{version} %{buildroot}%{modules}/countwise/%{version}
cp build/rpm/papi/LICENSE.txt LICENSE.papi
cp build/rpm/papi/src/libpfm4/COPYING LICENSE.libpfm4

%files
%license LICENSE LICENSE.papi LICENSE.libpfm4 web/vendor/LICENSE.preact web/vendor/LICENSE.uplot
%{home}
%{modules}/countwise

%changelog
* Thu Dec 31 2026 The countwise authors - 0.3.0-1
- See CHANGELOG.md.

* Sun Dec 27 2026 The countwise authors - 0.2.0-1
- First package.
