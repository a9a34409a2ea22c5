from tables import column, columns, relations, uses

BLOG = """
    == site/settings.py
    INSTALLED_APPS = ["people", "blog"]
    AUTH_USER_MODEL = "staff.Person"
    == people/apps.py
    from django.apps import AppConfig
    class People(AppConfig):
        name = "people"
        label = "staff"
    == people/models.py
    from django.contrib.auth.models import AbstractUser
    class Person(AbstractUser):
        username = None
    == blog/models/__init__.py
    from .posts import *
    == blog/models/posts.py
    from django.conf import settings
    from django.contrib.contenttypes.fields import GenericForeignKey
    from django.db import models

    class ShortField(models.CharField):
        def __init__(self, *args, **kwargs):
            kwargs["max_length"] = 30
            super().__init__(*args, **kwargs)

    class Dated(models.Model):
        created = models.DateTimeField(auto_now_add=True)
        class Meta:
            abstract = True

    class Posts(models.QuerySet):
        def drafts(self): return self.filter(state="d")
        def publish(self): self.update(state="p")

    class Tag(models.Model):
        name = ShortField(primary_key=True)
        class Meta:
            db_table = "tags"

    class Post(Dated):
        class State(models.TextChoices):
            DRAFT = "d", "Draft"
            PUBLIC = "p", "Public"
        state = models.CharField(choices=State.choices, db_column="status", null=True)
        author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="posts")
        parent = models.ForeignKey("self", on_delete=models.SET_NULL, null=True)
        tags = models.ManyToManyField("Tag")
        subject = GenericForeignKey()
        objects = models.Manager.from_queryset(Posts)()
        class Meta:
            unique_together = ("author", "state")
        def save(self, **options):
            super().save(**options)
        def untag(self):
            self.tags.clear()

    class Review(Post):
        stars = models.IntegerField(default=3)

    class Draft(Post):
        class Meta:
            proxy = True
    == blog/admin.py
    from .models import Tag
    class Label(Tag):
        class Meta:
            proxy = True
    == blog/migrations/0001_initial.py
    from django.db import migrations, models
    class Old(models.Model): ...
    class Migration(migrations.Migration): ...
"""


def test_tables_columns_and_relations(project):
    stores = project(BLOG).stores()
    post = stores["blog_post"]
    assert set(stores) == {"staff_person", "tags", "blog_post", "blog_review"}
    assert columns(post) == ["id", "created", "status", "author_id", "parent_id"]
    assert column(post, "status") == ["CharField", "one of 'd', 'p'"]
    assert column(post, "author_id") == ["ForeignKey", "not null", "on delete protect"]
    assert post["constraints"] == ["unique (author_id, status)"]
    assert relations(post) == {
        "author_id": "many-to-one staff_person",
        "parent_id": "many-to-one blog_post",
        "tags": "many-to-many tags",
    }
    assert stores["tags"]["fields"] == [
        {"name": "name", "type": "ShortField", "constraints": ["primary key", "max length 30"]}
    ]
    assert (stores["tags"]["file"], stores["tags"]["model"]) == ("blog/models/posts.py", "Tag")
    assert columns(stores["blog_review"]) == ["post_ptr_id", "stars"]
    assert relations(stores["blog_review"]) == {"post_ptr_id": "one-to-one blog_post"}
    assert {"id", "password", "is_superuser", "email"} < set(columns(stores["staff_person"]))
    assert "username" not in columns(stores["staff_person"])


def test_reads_and_writes(project):
    code = """
        == blog/views.py
        from django import forms
        from django.apps import apps
        from django.contrib.auth import get_user_model
        from django.contrib.auth.models import Group
        from django.shortcuts import get_object_or_404
        from .models import Draft, Post, Tag

        class PostForm(forms.ModelForm):
            class Meta:
                model = Post

        def listing(): return Post.objects.drafts()
        def publish(): Post.objects.filter(id=1).publish()
        def purge():
            old = Draft.objects.filter(id=1)
            old.delete()
        def write(): Post(state="d").save()
        def edit(): get_object_or_404(Post, id=1).save()
        def ensure(): Tag.objects.get_or_create(name="a")
        def author(): return Post.objects.first().author
        def backwards(): get_user_model().objects.get(id=1).posts.create()
        def by_default_name(tag: Tag): return tag.post_set.count()
        def each():
            for tag in apps.get_model("blog", "tag").objects.all():
                tag.delete()
        def submit(request): PostForm(request.POST).save()
        def amend(request, given): PostForm(request.POST, instance=given).save()
        def own(request): request.user.save()
        def groups(): return Group.objects.all()
        def unsaved(image): return Post(), image.save()
    """
    stores = project(BLOG).add(code).stores()
    assert uses(stores) == {
        "Post.untag": "update blog_post",
        "listing": "read blog_post",
        "publish": "read blog_post, update blog_post",
        "purge": "delete blog_post",
        "write": "create blog_post",
        "edit": "read blog_post, update blog_post",
        "ensure": "create tags, read tags",
        "author": "read blog_post, read staff_person",
        "backwards": "create blog_post, read staff_person",
        "by_default_name": "read blog_post",
        "each": "delete tags, read tags",
        "submit": "create blog_post",
        "amend": "update blog_post",
        "own": "update staff_person",
        "groups": "read auth_group",
    }
    assert stores["auth_group"]["file"] is None


def test_a_manager_that_builds_its_own_queryset(project):
    stores = project("""
        == shop/models.py
        from django.db import models
        class Carts(models.QuerySet):
            def empty(self): self.delete()
        class CartManager(models.Manager):
            def get_queryset(self): return Carts(self.model)
            def open(self): self.model().save()
        class Cart(models.Model):
            current = CartManager()
        def start(): Cart.current.open()
        def stop(): Cart.current.get_queryset().empty()
    """).stores()
    assert uses(stores) == {"start": "create shop_cart", "stop": "delete shop_cart"}


def test_library_bases_and_history_tables(project):
    stores = project("""
        == shop/models.py
        from django.contrib.auth.models import User
        from django.db import models
        from mptt.models import MPTTModel
        from parler.models import TranslatableModel
        from simple_history.models import HistoricalRecords
        class Shelf(MPTTModel): ...
        class Buyer(User): ...
        class Half(models.Func):
            output_field = models.FloatField()
        class Item(TranslatableModel):
            note = models.TextField()
            history = HistoricalRecords(excluded_fields=["note"])
    """).stores()
    history = ["history_id", "history_date", "history_type", "history_change_reason", "history_user_id"]
    assert {name: columns(store) for name, store in stores.items()} == {
        "shop_shelf": ["id", "lft", "rght", "tree_id", "level"],
        "shop_buyer": ["user_ptr_id"],
        "shop_item": ["id", "note"],
        "shop_historicalitem": ["id", *history],
    }
    assert relations(stores["shop_buyer"]) == {"user_ptr_id": "one-to-one auth_user"}


def test_a_project_that_holds_django_itself(project):
    stores = project("""
        == django/__init__.py
        == django/db/__init__.py
        == django/db/models/__init__.py
        class Model: ...
        class CharField: ...
        == django/contrib/sites/models.py
        from django.db import models
        class Site(models.Model):
            domain = models.CharField()
    """).stores()
    assert columns(stores["sites_site"]) == ["id", "domain"]


def test_a_new_label_renames_tables_in_untouched_files(project):
    mapped = project(BLOG)
    assert "staff_person" in mapped.stores()
    mapped.edit("people/apps.py", '"staff"', '"crew"')
    assert "crew_person" in mapped.stores()
