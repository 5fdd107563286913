package datasets

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"
)

var testKey = []byte("test key")

// eachString visits every string below v, with the field that holds it.
func eachString(v reflect.Value, name string, tag reflect.StructTag, visit func(field, rule, text string)) {
	switch v.Kind() {
	case reflect.String:
		visit(name, tag.Get("anon"), v.String())
	case reflect.Struct:
		for field, value := range v.Fields() {
			eachString(value, v.Type().Name()+"."+field.Name, field.Tag, visit)
		}
	case reflect.Pointer:
		eachString(v.Elem(), name, tag, visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachString(v.Index(i), name, tag, visit)
		}
	}
}

func TestEveryStringIsRenamedOrDeliberatelyKept(t *testing.T) {
	build := func() *Trace {
		return arbitraryTrace(1, 40, func(random *rand.Rand) string {
			return fmt.Sprintf([]string{"secret%d", "a-secret.io/%d:latest", "node-role.kubernetes.io/secret%d", "hugepages-secret%d", "Insufficient secret%d."}[random.IntN(5)], random.IntN(9))
		})
	}
	rules := []string{"name", "known", "key", "value", "image", "message", "digest", "keep", "drop"}
	trace, kept, unruled := build(), map[string]bool{}, map[string]bool{}
	eachString(reflect.ValueOf(Anonymize(trace, testKey)), "", "", func(field, rule, text string) {
		if !slices.Contains(rules, rule) {
			unruled[field] = true
		}
		if strings.Contains(text, "secret") {
			kept[field] = true
		}
	})
	for field := range unruled {
		t.Errorf("%s needs an anon tag; see Anonymize", field)
	}
	want := []string{
		"Budget.MaxUnavailable", "Budget.MinAvailable", "Claim.AccessModes", "Claim.Phase", "Disk.Kind", "HostPort.Protocol",
		"Loss.Advice", "Loss.Reason", "Loss.Severity", "Meta.AutoscalerRelease", "Meta.Release", "NodeState.Features", "Requirement.Operator",
		"Shape.NodeFeatures", "Shape.SafeToEvict", "Taint.Effect", "Toleration.Effect", "Toleration.Operator",
		"Volume.AccessModes", "Volume.Phase",
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(kept))); diff != "" {
		t.Errorf("the fields that keep their text (-want +got):\n%s", diff)
	}
	if !reflect.DeepEqual(trace, build()) {
		t.Error("the original trace was changed")
	}
}

func TestTheKeyDecidesThePseudonyms(t *testing.T) {
	trace := arbitraryTrace(2, 20, anyText)
	if diff := cmp.Diff(Anonymize(trace, testKey), Anonymize(trace, testKey)); diff != "" {
		t.Errorf("one key gave two results:\n%s", diff)
	}
	if reflect.DeepEqual(Anonymize(trace, testKey).Nodes, Anonymize(trace, []byte("other")).Nodes) {
		t.Error("two keys gave the same names")
	}
}

func TestDistinctWordsStayDistinct(t *testing.T) {
	p, seen := newPseudonyms(testKey), map[string]bool{}
	for i := range 100_000 { // more than there are pseudonyms of five digits
		seen[p.word(strconv.Itoa(i))] = true
	}
	if len(seen) != 100_000 {
		t.Errorf("100000 words got %d pseudonyms", len(seen))
	}
}

func TestRequirementsMatchTheSameNodes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	key := func() string { return pick("gen", "team", "kubernetes.io/arch", "example.com/size") }
	value := func() string { return pick("", "1", "01", "2", "10", "-3", "a", "a-1", "true", "99999999999999999999") }
	for round := range 50 {
		trace := &Trace{Shapes: make([]Shape, 4), NodeStates: make([]NodeState, 20)}
		for i := range trace.Shapes {
			r := Requirement{key(), pick("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"), []string{value()}}
			trace.Shapes[i].RequiredNodes = []NodeTerm{{Labels: []Requirement{r}}}
		}
		for i := range trace.NodeStates {
			trace.NodeStates[i].Labels = LabelsOf(map[string]string{key(): value(), key(): value(), key(): value()})
		}
		out := Anonymize(trace, testKey)
		for n, node := range out.NodeStates {
			if !reflect.DeepEqual(node.Labels, LabelsOf(node.Labels.Map())) {
				t.Fatalf("round %d: labels are out of order: %v", round, node.Labels)
			}
			for s, shape := range out.Shapes {
				before, after := trace.Shapes[s].RequiredNodes[0].Labels[0], shape.RequiredNodes[0].Labels[0]
				if before.Matches(trace.NodeStates[n].Labels) != after.Matches(node.Labels) {
					t.Fatalf("round %d: %v on %v differs from %v on %v", round, before, trace.NodeStates[n].Labels, after, node.Labels)
				}
			}
		}
	}
}

func TestNamesKeepTheirRelations(t *testing.T) {
	const host, uid, zone = "ip-10-0-1-23.eu-west-1.compute.internal", "0b9f4c1e-1111-4222-8333-444455556666", "topology.kubernetes.io/zone"
	out := Anonymize(&Trace{
		Nodes: []Node{{host}},
		NodeStates: []NodeState{{
			Labels:      LabelsOf(map[string]string{"kubernetes.io/hostname": host, zone: "eu-west-1a", "kubernetes.io/arch": "arm64", "eks.amazonaws.com/nodegroup": "batch-1"}),
			Images:      []Image{{Name: "acme.io:5000/web:latest"}},
			Allocatable: Resources{{"acme.io/fpga", 1}, {CPU, 2}, {"hugepages-2Mi", 3}, {"nvidia.com/gpu", 4}},
		}},
		NodeGroups: []NodeGroupStatus{{Name: "eks-batch-1-0ac3"}},
		Shapes: []Shape{
			{
				Namespace: "kube-system", SchedulerName: "default-scheduler", PriorityClass: "system-node-critical",
				Owner: Owner{"ReplicaSet", "web-2-5d8f7c", uid}, Labels: Labels{{"pod-template-hash", "5d8f7c"}},
				Containers:    []Container{{Image: "acme.io:5000/web"}},
				RequiredNodes: []NodeTerm{{Fields: []Requirement{{"metadata.name", "In", []string{host}}}}},
			},
			{Owner: Owner{Kind: "StatefulSet", Name: "db"}},
		},
		Pods:           []Pod{{Name: "db-12", Shape: 1, Labels: Labels{{"statefulset.kubernetes.io/pod-name", "db-12"}}}},
		Controllers:    []Controller{{Object: Object{Name: "web-2"}}, {Object: Object{UID: uid}}},
		Volumes:        []Volume{{Labels: Labels{{zone, "eu-west-1b__eu-west-1a"}}, Driver: "ebs.csi.aws.com"}},
		Claims:         []Claim{{SelectedNode: host}},
		CSINodes:       []CSINode{{Object: Object{Name: host}, Drivers: []string{"csi.acme.io"}, Limits: Resources{{"csi.acme.io", 3}}}},
		CSIDrivers:     []CSIDriver{{Object: Object{Name: "ebs.csi.aws.com"}}, {Object: Object{Name: "csi.acme.io"}}},
		StorageClasses: []StorageClass{{Provisioner: "kubernetes.io/no-provisioner"}},
		Events: []Event{
			{Message: "pod triggered scale-up: [{batch-1 1->2 (max: 5)}]"},
			{Message: "Preempted by pod " + uid + " on node " + host},
			{Message: "Successfully assigned kube-system/db-12 to " + host},
			{Message: "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had untolerated taint {db: 12}. preemption: not found"},
			{Name: "cpu", Message: "Scale-up: group cpu size set to 3"},
		},
	}, testKey)
	name, node, shape, set := out.Nodes[0].Name, out.NodeStates[0], out.Shapes[0], out.Shapes[1].Owner.Name
	if regexp.MustCompile(`\b(ip|10|23|west)\b`).MatchString(name) || len(validation.IsValidLabelValue(name)) > 0 {
		t.Errorf("the node's name %q is revealing or invalid", name)
	}
	for _, pair := range [][2]string{
		{name, node.Labels.Get("kubernetes.io/hostname")}, {name, shape.RequiredNodes[0].Fields[0].Values[0]},
		{name, out.CSINodes[0].Name}, {name, out.Claims[0].SelectedNode},
		{"metadata.name", shape.RequiredNodes[0].Fields[0].Key}, {"arm64", node.Labels.Get("kubernetes.io/arch")},
		{"kube-system default-scheduler system-node-critical", shape.Namespace + " " + shape.SchedulerName + " " + shape.PriorityClass},
		{"2 3 4", fmt.Sprint(node.Allocatable.Get(CPU), node.Allocatable.Get("hugepages-2Mi"), node.Allocatable.Get("nvidia.com/gpu"))},
		{fmt.Sprint(ResourcesOf(node.Allocatable.List())), fmt.Sprint(node.Allocatable)},
		{node.Images[0].Name, shape.Containers[0].Image + ":latest"},
		{node.Group(), strings.Join(strings.Split(out.NodeGroups[0].Name, "-")[1:3], "-")},
		{shape.Owner.Name, out.Controllers[0].Name + "-" + shape.Labels.Get("pod-template-hash")}, {shape.Owner.UID, out.Controllers[1].UID},
		{set + "-12", out.Pods[0].Name}, {set + "-12", out.Pods[0].Labels[0].Value},
		{node.Labels.Get(zone), strings.Split(out.Volumes[0].Labels.Get(zone), "__")[1]},
		{"ebs.csi.aws.com", out.Volumes[0].Driver}, {"ebs.csi.aws.com", out.CSIDrivers[0].Name},
		{out.CSIDrivers[1].Name, out.CSINodes[0].Drivers[0]}, {out.CSIDrivers[1].Name, out.CSINodes[0].Limits[0].Name},
		{"kubernetes.io/no-provisioner", out.StorageClasses[0].Provisioner},
		{"pod triggered scale-up: [{" + node.Group() + " 1->2 (max: 5)}]", out.Events[0].Message},
		{"Preempted by pod " + shape.Owner.UID + " on node " + name, out.Events[1].Message},
		{"Successfully assigned kube-system/" + set + "-12 to " + name, out.Events[2].Message},
		{"0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had untolerated taint {" + set + ": " + newPseudonyms(testKey).word("12") + "}. preemption: not found", out.Events[3].Message},
		{"Scale-up: group " + out.Events[4].Name + " size set to 3", out.Events[4].Message},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[1], pair[0])
		}
	}
}

func BenchmarkAnonymize(b *testing.B) {
	trace, err := Generate(Recipe{Workload: "day"})
	must(b, err)
	for b.Loop() {
		Anonymize(trace, testKey)
	}
}
